// Copies, clones and allocations that are long enough to be done in parts, between which the thread may stop.
// vm: -Xmx400m
import java.util.Arrays;

public class LongCopies {
    static final int LENGTH = 1_000_003;

    static int[] numbers() {
        int[] numbers = new int[LENGTH];
        Arrays.setAll(numbers, index -> index * 31);
        return numbers;
    }

    static void copy(int[] source, int from, int[] target, int to, int count) {
        System.arraycopy(source, from, target, to, count);
    }

    static int[] duplicate(int[] array) {
        return array.clone();
    }

    public static void main(String[] args) {
        int[] few = new int[8];
        for (int i = 0; i < 200_000; i++) copy(duplicate(few), i & 3, few, 1, i & 3);
        for (int[] ends : new int[][] {{0, 1}, {1, 0}, {0, 300_000}, {300_000, 5}}) {
            int[] numbers = numbers();
            copy(numbers, ends[0], numbers, ends[1], LENGTH - Math.max(ends[0], ends[1]));
            System.out.println(Arrays.hashCode(numbers) + " " + Arrays.equals(numbers, duplicate(numbers)));
        }

        Object[] mixed = new Object[LENGTH];
        Arrays.fill(mixed, "text");
        mixed[700_000] = 7;
        String[] strings = new String[LENGTH];
        try {
            System.arraycopy(mixed, 0, strings, 0, LENGTH);
        } catch (ArrayStoreException e) {
            System.out.println("copied " + Arrays.stream(strings).filter(text -> text != null).count());
        }
        try {
            System.arraycopy(mixed, 1, mixed.clone(), 0, LENGTH);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }

        long stale = 0;
        for (int round = 0; round < 12; round++) {
            long[] huge = new long[3_000_000 + round * 100_001];
            for (long element : huge) stale |= element;
            Arrays.fill(huge, -1);
        }
        System.out.println("new arrays hold " + stale);
    }
}
