// Loops that are long enough for wide vectors: each operation on each type, both ways, at all alignments and overlaps.
// modes: default checked avx2
import java.util.Arrays;
import java.util.Random;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

public class WideLoops {
    static final int SIZE = 4400;

    static void bytes0(byte[] a, byte[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = (byte) (a[i + from] + b[i + to] - k); }
    static void bytes0Down(byte[] a, byte[] b, int n, int from, int to, int k) { for (int i = n - 1; i >= 0; i--) b[i + to] = (byte) (a[i + from] + b[i + to] - k); }
    static void bytes1(byte[] a, byte[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = (byte) (a[i] & k | b[i] ^ 5); }
    static void bytes2(byte[] a, byte[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = (byte) Math.min(a[i], Math.max(b[i], 3)); }
    static void bytes3(byte[] a, byte[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = (byte) Math.min(a[i] & 255, Math.max(b[i] & 255, 3)); }
    static void bytes4(byte[] a, byte[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = a[i] == b[i] ? 1 : a[i] > 9 ? a[i] : b[i]; }
    static void shorts0(short[] a, short[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = (short) (a[i + from] * k - (b[i + to] << 3)); }
    static void shorts0Down(short[] a, short[] b, int n, int from, int to, int k) { for (int i = n - 1; i >= 0; i--) b[i + to] = (short) (a[i + from] * k - (b[i + to] << 3)); }
    static void shorts1(short[] a, short[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = (short) ((a[i] >> 2) + ((b[i] & 0xffff) >>> 5)); }
    static void shorts2(short[] a, short[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = (short) Math.min(a[i], Math.max(b[i], 3)); }
    static void shorts3(short[] a, short[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = (short) Math.min(a[i] & 0xffff, Math.max(b[i] & 0xffff, 3)); }
    static void shorts4(short[] a, short[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = a[i] != b[i] & a[i] <= 9 ? a[i] : 4; }
    static void ints0(int[] a, int[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = a[i + from] * k - Math.abs(b[i + to]); }
    static void ints0Down(int[] a, int[] b, int n, int from, int to, int k) { for (int i = n - 1; i >= 0; i--) b[i + to] = a[i + from] * k - Math.abs(b[i + to]); }
    static void ints1(int[] a, int[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = a[i] >> k ^ b[i] >>> 7 ^ -a[i] << k; }
    static void ints2(int[] a, int[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = Math.min(a[i], Math.max(b[i], k)); }
    static void ints3(int[] a, int[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = a[i] >= b[i] ? k : a[i] == -1 ? 5 : a[i]; }
    static void ints4(int[] a, int[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) { b[i + to] = a[i] + 1; a[i + from] += b[i]; } }
    static void ints4Down(int[] a, int[] b, int n, int from, int to, int k) { for (int i = n - 1; i >= 0; i--) { b[i + to] = a[i] + 1; a[i + from] += b[i]; } }
    static void longs0(long[] a, long[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = a[i + from] + k - (b[i + to] << k | a[i] >>> 9); }
    static void longs0Down(long[] a, long[] b, int n, int from, int to, int k) { for (int i = n - 1; i >= 0; i--) b[i + to] = a[i + from] + k - (b[i + to] << k | a[i] >>> 9); }
    static void longs1(long[] a, long[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = a[i] < b[i] ? k : a[i] == -1 ? 5 : a[i]; }
    static void floats0(float[] a, float[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = a[i + from] * k + b[i + to] / 3 - 1; }
    static void floats0Down(float[] a, float[] b, int n, int from, int to, int k) { for (int i = n - 1; i >= 0; i--) b[i + to] = a[i + from] * k + b[i + to] / 3 - 1; }
    static void floats1(float[] a, float[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = Math.fma(a[i], -b[i], Math.abs(a[i])); }
    static void floats2(float[] a, float[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) { float x = a[i], y = b[i]; b[i] = x > y ? x : !(x < 0.25f) ? y : x == 0 ? 7 : -0f; } }
    static void doubles0(double[] a, double[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = a[i + from] * k + Math.sqrt(Math.abs(b[i + to])) / -a[i]; }
    static void doubles0Down(double[] a, double[] b, int n, int from, int to, int k) { for (int i = n - 1; i >= 0; i--) b[i + to] = a[i + from] * k + Math.sqrt(Math.abs(b[i + to])) / -a[i]; }
    static void doubles1(double[] a, double[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = Math.fma(a[i], b[i], k) - a[i]; }
    static void doubles2(double[] a, double[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) { double x = a[i], y = b[i]; b[i] = x >= y ? x : !(x <= 0.25) ? y : x != 0 ? 7 : -0.0; } }
    static void ints5(int[] a, int[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = Integer.bitCount(a[i] ^ b[i]); }
    static void longs2(long[] a, long[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = (a[i] ^ a[i] >> k) * b[i] + (b[i] >> 63); }
    static void longs3(long[] a, long[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = Math.min(Math.abs(a[i]), Math.max(b[i], k)); }
    static void floats3(float[] a, float[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = Math.max(a[i + from], b[i + to]); }
    static void floats4(float[] a, float[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = Math.min(a[i + from], -b[i + to]); }
    static void doubles3(double[] a, double[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = Math.max(a[i + from], -b[i + to]); }
    static void doubles4(double[] a, double[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i + to] = Math.min(a[i + from], b[i + to]); }
    static void doubles5(double[] a, double[] b, int n, int from, int to, int k) { for (int i = 0; i < n; i++) b[i] = Math.floor(a[i] * 3) + Math.ceil(b[i]) * 100 + Math.rint(a[i] * 2) * 10_000; }

    static void convert(int[] a, float[] b, int n) { for (int i = 0; i < n; i++) b[i] = a[i] * 0.5f; }

    interface Kernel<T> { void run(T a, T b, int n, int from, int to, int k); }

    static final Random RANDOM = new Random(8);

    static <T> void check(String name, Supplier<T> fresh, ToIntFunction<T> digest, Kernel<T> kernel) {
        T first = fresh.get(), second = fresh.get();
        for (int round = 0; round < 40; round++) kernel.run(first, second, SIZE - 50, 0, round % 2, round);
        long hash = 0;
        for (int round = 0; round < 100; round++) {
            T a = fresh.get(), b = round % 2 == 0 ? a : fresh.get();
            if (a != b) System.arraycopy(a, 7, b, 0, SIZE - 7);
            int reach = round % 4 < 2 ? 20 : 80, from = RANDOM.nextInt(reach);
            int to = round % 3 == 0 ? from : RANDOM.nextInt(reach);
            kernel.run(a, b, RANDOM.nextInt(SIZE - 90), from, to, RANDOM.nextInt(200) - 100);
            hash = (hash * 31 + digest.applyAsInt(a)) * 31 + digest.applyAsInt(b);
        }
        System.out.println(name + " " + hash);
    }

    public static void main(String[] args) {
        byte[] bytes = new byte[SIZE];
        short[] shorts = new short[SIZE];
        int[] ints = new int[SIZE];
        long[] longs = new long[SIZE];
        float[] floats = new float[SIZE];
        double[] doubles = new double[SIZE], odd = {Double.NaN, 0.0, -0.0, Double.NEGATIVE_INFINITY, 0.25};
        for (int i = 0; i < SIZE; i++) {
            longs[i] = RANDOM.nextInt(3) > 0 ? RANDOM.nextLong() : RANDOM.nextInt(3) - 1;
            bytes[i] = (byte) (shorts[i] = (short) (ints[i] = (int) longs[i]));
            floats[i] = (float) (doubles[i] = RANDOM.nextInt(6) == 0 ? odd[RANDOM.nextInt(odd.length)] : RANDOM.nextGaussian());
        }
        check("bytes0", bytes::clone, Arrays::hashCode, WideLoops::bytes0);
        check("bytes0Down", bytes::clone, Arrays::hashCode, WideLoops::bytes0Down);
        check("bytes1", bytes::clone, Arrays::hashCode, WideLoops::bytes1);
        check("bytes2", bytes::clone, Arrays::hashCode, WideLoops::bytes2);
        check("bytes3", bytes::clone, Arrays::hashCode, WideLoops::bytes3);
        check("bytes4", bytes::clone, Arrays::hashCode, WideLoops::bytes4);
        check("shorts0", shorts::clone, Arrays::hashCode, WideLoops::shorts0);
        check("shorts0Down", shorts::clone, Arrays::hashCode, WideLoops::shorts0Down);
        check("shorts1", shorts::clone, Arrays::hashCode, WideLoops::shorts1);
        check("shorts2", shorts::clone, Arrays::hashCode, WideLoops::shorts2);
        check("shorts3", shorts::clone, Arrays::hashCode, WideLoops::shorts3);
        check("shorts4", shorts::clone, Arrays::hashCode, WideLoops::shorts4);
        check("ints0", ints::clone, Arrays::hashCode, WideLoops::ints0);
        check("ints0Down", ints::clone, Arrays::hashCode, WideLoops::ints0Down);
        check("ints1", ints::clone, Arrays::hashCode, WideLoops::ints1);
        check("ints2", ints::clone, Arrays::hashCode, WideLoops::ints2);
        check("ints3", ints::clone, Arrays::hashCode, WideLoops::ints3);
        check("ints4", ints::clone, Arrays::hashCode, WideLoops::ints4);
        check("ints4Down", ints::clone, Arrays::hashCode, WideLoops::ints4Down);
        check("longs0", longs::clone, Arrays::hashCode, WideLoops::longs0);
        check("longs0Down", longs::clone, Arrays::hashCode, WideLoops::longs0Down);
        check("longs1", longs::clone, Arrays::hashCode, WideLoops::longs1);
        check("floats0", floats::clone, Arrays::hashCode, WideLoops::floats0);
        check("floats0Down", floats::clone, Arrays::hashCode, WideLoops::floats0Down);
        check("floats1", floats::clone, Arrays::hashCode, WideLoops::floats1);
        check("floats2", floats::clone, Arrays::hashCode, WideLoops::floats2);
        check("doubles0", doubles::clone, Arrays::hashCode, WideLoops::doubles0);
        check("doubles0Down", doubles::clone, Arrays::hashCode, WideLoops::doubles0Down);
        check("doubles1", doubles::clone, Arrays::hashCode, WideLoops::doubles1);
        check("doubles2", doubles::clone, Arrays::hashCode, WideLoops::doubles2);
        check("ints5", ints::clone, Arrays::hashCode, WideLoops::ints5);
        check("longs2", longs::clone, Arrays::hashCode, WideLoops::longs2);
        check("longs3", longs::clone, Arrays::hashCode, WideLoops::longs3);
        check("floats3", floats::clone, Arrays::hashCode, WideLoops::floats3);
        check("floats4", floats::clone, Arrays::hashCode, WideLoops::floats4);
        check("doubles3", doubles::clone, Arrays::hashCode, WideLoops::doubles3);
        check("doubles4", doubles::clone, Arrays::hashCode, WideLoops::doubles4);
        check("doubles5", doubles::clone, Arrays::hashCode, WideLoops::doubles5);
        check("convert", floats::clone, Arrays::hashCode, (a, b, n, from, to, k) -> convert(ints, b, n));
    }
}
