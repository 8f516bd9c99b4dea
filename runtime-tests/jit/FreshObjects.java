// jdk: 11-
// An allocation is moved past the calls that make its arguments, and zeroes only what is not stored at once. Every other
// field and element must read as zero, though the young generation is full of other bits, also after a deoptimisation.
// modes: default checked
// vm: -Xmx24m
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;

public class FreshObjects {
    static class Tree {
        final Tree left, right;
        byte set, unset;
        long untouched;
        int value;
        Object none;

        Tree(Tree left, Tree right, int value) {
            this.left = left;
            this.right = right;
            this.set = (byte) value;
            this.value += value;
        }

        long digest() {
            long own = set + unset * 3L + untouched + value + (none == null ? 0 : 1);
            return left == null ? own : own + 31 * left.digest() - right.digest();
        }
    }

    /** Another thread or a handler could see it between its stores. */
    static class Leaky {
        int first, second;

        Leaky(int[] from, int at) {
            first = at;
            leaked = this;
            second = from[at];
        }
    }

    static final ReentrantLock LOCK = new ReentrantLock();
    static Object kept;
    static Leaky leaked;
    static int surprise = -1;

    static Tree build(int depth, int value) {
        if (depth == 0) return new Tree(null, null, value == surprise ? String.valueOf(value).length() : value);
        return new Tree(build(depth - 1, value * 3), build(depth - 1, value + 1), value == surprise ? collect() : value);
    }

    static int collect() {
        System.gc();
        return 77;
    }

    static long partlyFilled(int seed) {
        byte[] bytes = new byte[13];
        bytes[0] = (byte) seed;
        bytes[9] = 5;
        bytes[3] = 0;
        Object[] objects = new Object[5];
        objects[1] = bytes;
        objects[2] = seed;
        long[] longs = new long[4];
        longs[0] = seed;
        longs[3] = longs[2] + 1;
        kept = new Object[] {objects, longs};
        return Arrays.deepHashCode((Object[]) kept);
    }

    static long leak(int at) {
        try {
            kept = new Leaky(new int[] {5, 6, 7}, at);
        } catch (ArrayIndexOutOfBoundsException e) {
            kept = null;
        }
        return leaked.first * 10L + leaked.second;
    }

    /** Leaves ones behind, and tells how many bytes of a new array were not zero. */
    static int soil(int length) {
        byte[] bytes = new byte[length];
        int dirty = 0;
        for (byte each : bytes) dirty += each & 1;
        Arrays.fill(bytes, (byte) -1);
        kept = bytes;
        return dirty;
    }

    static void fillUnderLock() {
        LOCK.lock();
        try {
            kept = new Tree((Tree) kept, build(1, 1), 2);
        } finally {
            LOCK.unlock();
        }
    }

    /** Their classes inherit the identity hash, or override it. */
    static int lookUp(Map<Object, Integer> numbers, Object key) { return numbers.get(key) + (key.hashCode() == key.hashCode() ? 0 : 100); }

    public static void main(String[] args) {
        Object[] keys = {new Object(), "text", 5L, args, Thread.State.NEW, LOCK};
        Map<Object, Integer> numbers = new HashMap<>();
        for (Object key : keys) numbers.put(key, numbers.size());
        long sum = 0;
        int dirty = 0;
        for (int round = 0; round < 20_000; round++) {
            dirty += soil(round % 4 == 0 ? 2000 + round % 70 : round % 300);
            sum = sum * 31 + build(3, round).digest() + partlyFilled(round) + leak(round % 4) + lookUp(numbers, keys[round % 6]);
        }
        surprise = 9;
        System.out.println(dirty + " " + sum + " " + build(4, 1).digest());

        kept = null;
        try {
            while (true) fillUnderLock();
        } catch (OutOfMemoryError e) {
            kept = null;
            System.out.println("locked: " + LOCK.isLocked());
        }
    }
}
