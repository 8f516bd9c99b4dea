import java.util.Arrays;
import java.util.Random;

/** Runs the programs of a range of seeds, hot on tame inputs and then on wild ones, and prints a hash for each. */
public class Runner {
    public interface Program {
        /** While inputs are tame, n is below the arrays' length by more than any offset, and k is small and positive. */
        long run(Data d, Data e, int n, int k, Shape shape);
    }

    public static final class Data {
        public final int[] ints;
        public final long[] longs;
        public final double[] doubles;
        public final float[] floats;
        public final byte[] bytes;
        public final char[] chars;
        public int count;
        public volatile int flag;
        public Object kept;

        Data(Random random, int length) {
            ints = random.ints(length).toArray();
            longs = random.longs(length).toArray();
            doubles = random.doubles(length).toArray();
            floats = new float[length];
            bytes = new byte[length];
            chars = new char[length];
            for (int i = 0; i < length; i++) floats[i] = chars[i] = (char) (bytes[i] = (byte) ints[i]);
        }

        long digest() {
            return Arrays.deepHashCode(new Object[] {ints, longs, doubles, floats, bytes, chars}) * 31L + count + flag
                + (kept instanceof Pair pair ? pair.x : kept instanceof Number number ? number.longValue() : 0);
        }
    }

    public static final class Pair {
        public int x;
        public long y;
        public Pair next;

        public Pair(int x, long y) { this.x = x; this.y = y; }
        public synchronized int bump(int by) { return x += by; }
        public Pair plus(Pair other) { return new Pair(x + other.x, y ^ other.y); }
    }

    public interface Shape {
        int apply(int x);
    }

    static final Shape[] SHAPES = {x -> x + 1, x -> x * 3, x -> 100 / (x & 7), null};
    static final int[] WILD = {0, -1, 1, -5, 96, 100, 101, 104, 1 << 30, Integer.MAX_VALUE, Integer.MIN_VALUE};

    static long exercise(Program program, Random random) {
        Data d = new Data(random, 104), e = new Data(random, 104), shorter = new Data(random, 40);
        long hash = 0;
        for (int call = 0; call < 700; call++) {
            boolean wild = call >= 300 && random.nextInt(3) == 0;
            Data other = !wild ? e : new Data[] {d, d, e, e, shorter, null}[random.nextInt(6)];
            int n = wild && random.nextBoolean() ? Math.max(-9, Math.min(110, WILD[random.nextInt(WILD.length)])) : 60 + random.nextInt(30);
            int k = wild && random.nextBoolean() ? WILD[random.nextInt(WILD.length)] : 1 + random.nextInt(4);
            try {
                hash = hash * 31 + program.run(d, other, n, k, SHAPES[random.nextInt(wild ? 4 : 1)]);
            } catch (RuntimeException failure) {
                hash = hash * 37 + failure.getClass().getName().length();
            }
            if (call % 8 == 0) hash ^= d.digest() + e.digest() + shorter.digest();
        }
        return hash;
    }

    public static void main(String[] args) throws Exception {
        for (int seed = Integer.parseInt(args[0]); seed <= Integer.parseInt(args[1]); seed++) {
            Program program = (Program) Class.forName("Program" + seed).getDeclaredConstructor().newInstance();
            System.out.println(seed + " " + exercise(program, new Random(seed)));
        }
    }
}
