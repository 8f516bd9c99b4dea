/** While one thread copies a few elements again and again, another sees only values that were in a source. */
// modes: default
public class WholeElements {
    static final char[] NO_CHARS = new char[4], FULL_CHARS = {0xffff, 0xffff, 0xffff, 0xffff}, CHARS = new char[4];
    static final int[] NO_INTS = new int[4], FULL_INTS = {-1, -1, -1, -1}, INTS = new int[4];
    static volatile boolean isDone;

    static void copy(char[] chars, int[] ints, int count) {
        System.arraycopy(chars, 0, CHARS, 0, count);
        System.arraycopy(ints, 0, INTS, 0, count);
    }

    public static void main(String[] args) throws Exception {
        Thread writer = new Thread(() -> {
            for (int round = 0; round < 4_000_000; round++) {
                copy(NO_CHARS, NO_INTS, 1 + round % 3);
                copy(FULL_CHARS, FULL_INTS, 1 + round % 3);
            }
            isDone = true;
        });
        writer.start();
        long torn = 0;
        for (int i = 0; !isDone; i = (i + 1) & 3) {
            char narrow = CHARS[i];
            int wide = INTS[i];
            if (narrow != 0 && narrow != 0xffff || wide != 0 && wide != -1) torn++;
        }
        System.out.println("torn: " + torn);
    }
}
