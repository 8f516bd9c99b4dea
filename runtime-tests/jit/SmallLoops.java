// Searches, which are unrolled with their side exits; loops of a few known iterations, which are flattened; and switches of a
// few cases, which become binary searches. Each is then run on inputs that its profile has not seen.
// modes: default checked
import java.util.Arrays;

public class SmallLoops {
    static final byte[] TEXT = new byte[200];
    static final Object[] KEYS = new Object[100];
    static final int[] COPY = new int[200];

    static int find(int from, int end, int wanted) {
        int at = from;
        while (at < end && TEXT[at] != wanted) at++;
        return at;
    }

    static int findLast(Object key) {
        Object previous = null;
        for (int i = KEYS.length - 1; i >= 0; i--) {
            if (KEYS[i] == key) return i * 2 + (previous == null ? 0 : 1);
            previous = KEYS[i];
        }
        return -1;
    }

    static long hashField(int from, int first, int second) {
        long hash = 0;
        for (int i = from; i < TEXT.length; i++) {
            int unit = TEXT[i];
            if (unit == first) return hash;
            if (unit == second) break;
            hash = hash * 31 + unit;
        }
        return ~hash;
    }

    /** Its effect comes after the exit. */
    static int addUntil(int wanted) {
        int i = 0;
        for (; i < TEXT.length && TEXT[i] != wanted; i++) COPY[i]++;
        return i;
    }

    /** Its effect comes before the exit, and must happen once. */
    static int addThrough(int wanted) {
        for (int i = 0; i < TEXT.length; i++) {
            COPY[i] += 3;
            if (TEXT[i] == wanted) return i;
        }
        return -1;
    }

    static long knownRounds(int[] values, long seed) {
        for (int i = 0; i < 3; i++) for (int j = 2; j >= 0; j--) seed = seed * 31 + values[i * 3 + j];
        int left = 5;
        do {
            seed ^= (seed & 1) == 0 ? seed >>> left : seed << left;
        } while (--left > 0);
        for (int i = Integer.MAX_VALUE - 5; i > 0; i += 2) seed += i;
        for (int i = 1; i <= 7; i += 3) values[i] += (int) seed;
        return seed;
    }

    static int dense(int key) {
        return switch (key) { case 0 -> 11; case 1 -> key * 7; case 2, 3 -> key + 5; case 4 -> 2; case 5 -> 19; case 7 -> 23; default -> -key; };
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1; case Integer.MIN_VALUE + 1 -> 2; case -1 -> 3; case 0 -> 4; case 1000 -> 5;
            case Integer.MAX_VALUE - 1 -> 6; case Integer.MAX_VALUE -> 7; default -> 8;
        };
    }

    public static void main(String[] args) {
        for (int i = 0; i < TEXT.length; i++) TEXT[i] = (byte) i;
        Arrays.setAll(KEYS, i -> i % 7 == 0 ? null : "key" + i);
        int[] values = {1, 2, 3, 4, 5, 6, 7, 8, 9}, edges = {Integer.MIN_VALUE, -2, 999, Integer.MAX_VALUE - 2};
        long searches = 0, flattened = 0, switches = 0;
        for (int round = 0; round < 20_000; round++) {
            int wanted = (byte) (round % 211);
            searches = searches * 31 + find(round % 9, 200 - round % 13, wanted) + findLast(round % 11 == 0 ? args : KEYS[round % 100]);
            searches += hashField(round % 5, wanted, (byte) (round % 223)) + addUntil(wanted) + addThrough(wanted);
            flattened = knownRounds(values, flattened);
            switches = switches * 31 + dense(round % 10 - 1) + sparse(edges[round & 3] + round % 3);
        }
        System.out.println(searches + " " + Arrays.hashCode(COPY) + " " + flattened + " " + switches);
        System.out.println(find(0, 500, 70) + " " + find(Integer.MAX_VALUE, Integer.MIN_VALUE, 0));
        for (Runnable outside : new Runnable[] {() -> find(0, 500, -1), () -> knownRounds(new int[7], 0)}) {
            try {
                outside.run();
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println(e.getClass().getName());
            }
        }
    }
}
