// Clones of arrays of every short length, and exact arithmetic whose test for overflow may or may not be needless.
// modes: default checked
import java.util.Arrays;

public class ClonesAndExactSums {
    static byte[] copy(byte[] array) { return array.clone(); }

    static long[] copy(long[] array) { return array.clone(); }

    static Object[] copy(Object[] array) { return array.clone(); }

    static long scaled(int x) { return Math.addExact(Math.multiplyExact(8L, x), 1L << 40); }

    static long squared(int x) { return Math.multiplyExact((long) x * x, 2L); }

    static long shifted(int x) { return Math.subtractExact((long) x << 32, 1L); }

    static long masked(int x) { return Math.multiplyExact(x & 0xffff, 32768) + Math.addExact(x >>> 1, 1); }

    static long exactly(int which, int x) {
        try {
            return which == 0 ? scaled(x) : which == 1 ? squared(x) : which == 2 ? shifted(x) : masked(x);
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    public static void main(String[] args) {
        long hash = 0;
        for (int round = 0; round < 6000; round++) {
            int length = round % 300;
            byte[] bytes = new byte[length];
            Arrays.fill(bytes, (byte) round);
            long[] longs = new long[length];
            Arrays.setAll(longs, i -> i * 0x1234567890L);
            Object[] objects = round % 2 == 0 ? new Integer[length] : new Number[length];
            Arrays.setAll(objects, i -> i * 1000);
            // The copy must get neither the hash nor the lock of the original.
            System.identityHashCode(objects);
            synchronized (objects) {
                Object[] twin = copy(objects);
                synchronized (twin) {
                    hash = hash * 31 + Arrays.hashCode(twin) + twin.getClass().getName().length();
                }
            }
            hash = hash * 31 + Arrays.hashCode(copy(bytes)) + Arrays.hashCode(copy(longs)) + exactly(round & 3, round);
            hash += Thread.State.values()[round % 6].ordinal();
        }
        System.out.println(hash);
        for (int which = 0; which < 4; which++) {
            for (int x : new int[] {Integer.MAX_VALUE, -1, Integer.MIN_VALUE}) System.out.println(exactly(which, x));
        }
    }
}
