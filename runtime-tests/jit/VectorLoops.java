// Loops that are vectorised, and some that must not be, over every short length, overlapping ranges, overflow and NaN.
// modes: default checked warm
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;

public class VectorLoops {
    static final int SIZE = 4400;

    /** The inputs and outputs of one call. `from` and `to` are offsets, and `k` is any number. */
    static final class Data {
        byte[] b1, b2;
        short[] s1, s2;
        char[] c1;
        int[] i1, i2;
        long[] l1, l2;
        float[] f1, f2;
        double[] d1, d2;
        boolean[] z;
        ByteBuffer heap, direct;
        int from, to, k;
    }

    static long xorBytes(byte[] a, byte[] b, int n, int from, int to) { for (int i = 0; i < n; i++) b[i + to] ^= a[i + from]; return 0; }
    static long shiftWithin(short[] a, int n, int from, int to) { for (int i = 0; i < n; i++) a[i + to] = (short) (a[i + from] * 3 + 1); return 0; }
    static long storeThenLoad(int[] a, int[] b, int n, int from, int to) { for (int i = 0; i < n; i++) { a[i + to] = i; b[i] = a[i + from]; } return 0; }
    static long average(byte[] a, byte[] b, int n) { for (int i = 0; i < n; i++) b[i] = (byte) (((a[i] & 255) + (b[i] & 255) + 1) >> 1); return 0; }
    static long byteShifts(byte[] a, byte[] b, int n) { for (int i = 0; i < n; i++) b[i] = (byte) ((a[i] >> 3) ^ (a[i] >>> 5) ^ (b[i] << 2) ^ (a[i] >> 11) ^ (b[i] << 9) ^ (b[i] >>> 27)); return 0; }
    static long byteProducts(byte[] a, byte[] b, int n, int k) { for (int i = 0; i < n; i++) b[i] = (byte) (a[i] * b[i] - k); return 0; }
    static long variableShifts(short[] a, long[] b, int n, int k) { for (int i = 0; i < n; i++) { a[i] = (short) (a[i] >>> k); b[i] = b[i] << k ^ b[i] >>> k; } return 0; }
    static long attenuate(short[] a, short[] b, int n, int k) { for (int i = 0; i < n; i++) b[i] = (short) ((a[i] >> 1) + k); return 0; }
    static long mix(short[] a, short[] b, int n) { for (int i = 0; i < n; i++) b[i] = (short) Math.max(-32768, Math.min(32767, a[i] + b[i])); return 0; }
    static long clamp(int[] a, byte[] b, int n) { for (int i = 0; i < n; i++) { int x = a[i] >> 22; b[i] = (byte) (x < 0 ? 0 : x > 255 ? 255 : x); } return 0; }
    static long upperCase(char[] a, int n) { for (int i = 0; i < n; i++) { char c = a[i]; a[i] = c >= 'a' && c <= 40000 ? (char) (c - 32) : c; } return 0; }
    static long inflate(byte[] a, char[] b, int n, int from) { for (int i = 0; i < n; i++) b[i] = (char) (a[i + from] & 255); return 0; }
    static long deflate(char[] a, byte[] b, int n) { for (int i = 0; i < n; i++) b[i] = (byte) (a[i] >>> 4); return 0; }
    static long widen(byte[] a, char[] c, int[] b, long[] l, int n) { for (int i = 0; i < n; i++) { b[i] = a[i] + c[i]; l[i] = a[i]; } return 0; }
    static long unsignedInts(int[] a, long[] b, int n) { for (int i = 0; i < n; i++) b[i] += a[i] & 0xffffffffL; return 0; }
    static long narrow(long[] a, int[] b, short[] c, int n) { for (int i = 0; i < n; i++) { b[i] = (int) (a[i] >>> 20); c[i] = (short) a[i]; } return 0; }
    static long casts(int[] a, int[] b, int n) { for (int i = 0; i < n; i++) b[i] = (byte) a[i] + (short) b[i] + (char) (a[i] >> 3); return 0; }
    static long bits(int[] a, int[] b, int n, int k) { for (int i = 0; i < n; i++) b[i] = Integer.reverseBytes(a[i]) + Integer.rotateLeft(b[i], k) + Math.abs(a[i]); return 0; }
    static long toFloats(short[] a, int[] b, float[] f, int n) { for (int i = 0; i < n; i++) f[i] = a[i] / 32768f + b[i]; return 0; }
    static long fromFloats(float[] f, int[] a, short[] b, int n) { for (int i = 0; i < n; i++) { a[i] = (int) (f[i] * 1e9f); b[i] = (short) (f[i] * 32767); } return 0; }
    static long toDoubles(int[] a, float[] f, double[] d, int n) { for (int i = 0; i < n; i++) d[i] = a[i] * 0.5 + f[i]; return 0; }
    static long fromDoubles(double[] d, int[] a, float[] f, int n) { for (int i = 0; i < n; i++) { a[i] = (int) (d[i] * 1e9); f[i] = (float) d[i]; } return 0; }
    static long rounding(double[] a, double[] b, int n) { for (int i = 0; i < n; i++) b[i] = Math.floor(a[i]) - Math.ceil(b[i]) * Math.rint(-a[i]) + Math.sqrt(Math.abs(b[i])); return 0; }
    static long rectify(float[] a, float[] b, int n) { for (int i = 0; i < n; i++) { float x = a[i], y = b[i]; b[i] = x > y ? x : !(x < 0.25f) ? y : -0f; } return 0; }
    static long floatLimits(float[] a, float[] b, int n) { for (int i = 0; i < n; i++) b[i] = Math.min(Math.max(a[i], 0f), b[i]); return 0; }
    static long threshold(int[] a, boolean[] z, int n, int k) { for (int i = 0; i < n; i++) z[i] = a[i] > k; return 0; }
    static long counting(byte[] a, long[] b, int n, int k) { for (int i = 3; i <= n; i++) { a[i] = (byte) (i * k); b[i] = i + k; } return 0; }
    static long fillBytes(byte[] a, int n, int from, int k) { for (int i = from; i < n; i++) a[i] = (byte) k; return 0; }
    static long fillChars(char[] a, int n, int from, int k) { for (int i = from; i < n; i++) a[i] = (char) k; return 0; }
    static long fillFloats(float[] a, int n, int from, float k) { for (int i = from; i < n; i++) a[i] = k; return 0; }
    static long fillLongs(long[] a, int n, int from, long k) { for (int i = from; i < n; i++) a[i] = k; return 0; }

    static long sumBytes(byte[] a, int n, int k) { int s = k; for (int i = 0; i < n; i++) s += a[i]; return s; }
    static long sumUnsigned(byte[] a, char[] c, int n) { long s = 1, t = 2; for (int i = 0; i < n; i++) { s += a[i] & 255; t -= c[i]; } return s * 31 + t; }
    static long sumInts(int[] a, int n) { long s = 0, u = 0; for (int i = 0; i < n; i++) { s += a[i]; u += a[i] & 0xffffffffL; } return s * 31 + u; }
    static long dotShorts(short[] a, short[] b, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
    static long dotShortsLong(short[] a, short[] b, int n) { long s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
    static long distance(byte[] a, byte[] b, int n) { int s = 0, t = 0; for (int i = 0; i < n; i++) { int x = a[i] - b[i]; s += Math.abs(x); t += x * x; } return s * 31L + t; }
    static long count(byte[] a, int n, int k) { int c = 0; for (int i = 0; i < n; i++) if (a[i] == k) c++; return c; }
    static long countUnsigned(byte[] a, char[] b, int n, int k) { long c = 0; for (int i = 0; i < n; i++) { int x = b[i]; if ((a[i] & 255) >= k && x > 33000) c++; } return c; }
    static long countDoubles(double[] a, int n) { int c = 0, e = 0; for (int i = 0; i < n; i++) { if (!(a[i] <= 0.5)) c++; if (a[i] != a[i]) e--; } return c * 10000L + e; }
    static long sumWhere(boolean[] z, int n) { long s = 0; for (int i = 0; i < n; i++) if (!z[i]) s += i; return s; }
    static long eitherWay(int[] a, int n, int k) { int s = 0; for (int i = 0; i < n; i++) { int x = a[i]; if (x < k) s += x; else s -= 3; } return s; }
    static long bitCounts(int[] a, byte[] b, int n) { int s = 0; long t = 0; for (int i = 0; i < n; i++) { s += Integer.bitCount(a[i]); t += Integer.bitCount(b[i] & 255) ; } return s * 100000L + t; }
    static long extremes(byte[] a, char[] c, int n, int k) { int low = k, high = k; for (int i = 0; i < n; i++) { low = Math.min(low, a[i]); if (c[i] > high) high = c[i]; } return low * 100000L + high; }
    static long extremeInts(int[] a, int n) { long low = Long.MAX_VALUE; int high = Integer.MIN_VALUE; for (int i = 0; i < n; i++) { low = Math.min(low, a[i] & 0xffffffffL); high = Math.max(high, a[i]); } return low * 31 + high; }
    static long extremeFloats(float[] f, double[] d, int n, int from) { float low = 0f; double high = -0.0; for (int i = 0; i < n; i++) { low = Math.min(low, f[i + from]); high = Math.max(high, -Math.abs(d[i])); } return Float.floatToIntBits(low) * 31L + Double.doubleToLongBits(high); }
    static long bitwise(byte[] a, short[] b, int n, int k) { byte x = (byte) k; int all = -1, any = 0; for (int i = 0; i < n; i++) { x ^= a[i]; all &= b[i] | 0x7ff0; any |= a[i] & b[i] & 0x101; } return x + all * 31L + any * 961L; }
    static long hashBytes(byte[] a, int n, int k) { int h = k; for (int i = 0; i < n; i++) h = 31 * h + a[i]; return h; }
    static long hashChars(char[] a, int n) { int h = 5381; for (int i = 0; i < n; i++) h = (h << 5) + h + a[i]; return h; }
    static long hashLongs(long[] a, int n) { int h = 1; for (int i = 0; i < n; i++) h = (h - (int) (a[i] ^ a[i] >>> 32)) * -7; return h; }
    static long squares(int n, int k) { int s = 0; for (int i = k; i < k + n; i++) s += i * i; return s; }

    static long prefixSums(int[] a, int n) { int s = 0; for (int i = 0; i < n; i++) a[i] = s += a[i]; return s; }
    static long floatSum(float[] a, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return Float.floatToIntBits(s); }
    static long hashWhere(byte[] a, int n) { int h = 0; for (int i = 0; i < n; i++) if (a[i] > 0) h = 31 * h + a[i]; return h; }
    static long storeWhere(int[] a, int n) { for (int i = 0; i < n; i++) if (a[i] < 0) a[i] = 0; return 0; }
    static long largestFloat(float[] a, int n) { float m = -0f; for (int i = 0; i < n; i++) if (a[i] > m) m = a[i]; return Float.floatToIntBits(m); }
    static long byteSum(byte[] a, int n) { byte s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
    static long overwritten(long[] a, int n, int k) { int last = 0; for (int i = 0; i < n; i++) { a[i]++; last = k; } return last; }

    static long sumBuffer(ByteBuffer buffer, int n, int from) { long s = 0; for (int i = 0; i < n; i++) s += buffer.get(i + from); return s; }
    static long sumWords(ByteBuffer buffer, int n, int from) { int s = 0; for (int i = 0; i < n; i++) s += buffer.getInt(i * 4 + from); return s; }

    static long sumByOffset(ByteBuffer buffer, int n, int from) { long s = 0; for (int at = from; at < 4 * n; at += 4) s += buffer.getInt(at) ^ at; return s; }
    static long hashBackwards(ByteBuffer buffer, int n, int from) { int h = 0; for (int at = 2 * n; at > from; at -= 2) h = 31 * h + buffer.getShort(at); return h; }

    static long shiftDown(short[] a, int n, int from, int to) { for (int i = n - 1; i >= 0; i--) a[i + to] = (short) (a[i + from] * 3 + i); return 0; }
    static long widenDown(byte[] a, long[] b, int n) { int h = 1; for (int i = n; i > 0; i--) { b[i] += a[i]; h = 31 * h + a[i]; } return h; }
    static long fillDown(int[] a, int n, int from, int k) { for (int i = n; i >= from; i--) a[i] = k; return 0; }
    static long mirrored(int[] a, int n, int from, int to) { for (int i = 0; i < n; i++) a[n + to - i] = a[n + from - i] + i; return 0; }
    static long reversed(int[] a, int[] b, int n) { for (int i = 0; i < n; i++) b[n - i] = a[i]; return 0; }
    static long everyOther(int[] a, int n) { long s = 0; for (int i = 0; i < n; i += 2) s += a[i]; return s; }

    static long cursors(byte[] a, int n, int from, int to) { while (n-- > 0) a[to++] = (byte) (a[from++] ^ n); return from * 10000L + to; }
    static long cursorsApart(int[] a, char[] c, int n, int to) { int back = n; for (int i = 0; i < n / 2; i++) { a[to] = c[--back]; to += 2; } return back * 10000L + to; }

    static long cursorRunsOut(int[] a, int n, int to) {
        int at = to == 3 ? a.length - n / 2 : to;
        try {
            for (int i = 0; i < n; i++) a[at++] = i;
        } catch (ArrayIndexOutOfBoundsException e) {
            return -at - a[a.length - 1];
        }
        return at;
    }

    static long byHand(int[] a, int n, int from, int to) {
        for (int i = 0; i < n - 3; i += 4) {
            a[i + to] = a[i + from] * 3 + 1;
            a[i + to + 1] = a[i + from + 1] * 3 + 1;
            a[i + to + 2] = a[i + from + 2] * 3 + 1;
            a[i + to + 3] = a[i + from + 3] * 3 + 1;
        }
        return 0;
    }

    static long inPairs(byte[] a, short[] b, int n) { for (int i = 0; i < n / 2; i++) { b[2 * i] += a[2 * i]; b[2 * i + 1] += a[2 * i + 1]; } return 0; }
    static long unlikePairs(int[] a, int[] b, int n) { for (int i = 0; i < n; i += 2) { b[i] = a[i] + 1; b[i + 1] = a[i + 1] + 2; } return 0; }
    static long swappedPairs(int[] a, int[] b, int n) { for (int i = 0; i < n; i += 2) { b[i] = a[i + 1]; b[i + 1] = a[i]; } return 0; }

    interface Kernel { long run(Data d, int n); }

    static final Random RANDOM = new Random(5);
    static final double[] ODD = {Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 3e9, -3e9, 0.5, -2.5};
    static final int[] KS = {0, 1, -1, 7, 31, 33, 127, -128, 128, 200, 255, 256, 70000, Integer.MIN_VALUE, Integer.MAX_VALUE - 5000};
    static final Data MASTER = new Data(), WORK = new Data();

    static long edgy(int bits) {
        return RANDOM.nextInt(3) > 0 ? RANDOM.nextLong() : (RANDOM.nextBoolean() ? 1L << bits - 1 : 0) - RANDOM.nextInt(2);
    }

    static double real(int i) {
        return i > 40 && RANDOM.nextInt(8) == 0 ? ODD[RANDOM.nextInt(ODD.length)] : RANDOM.nextGaussian();
    }

    static {
        for (Data d : new Data[] {MASTER, WORK}) {
            d.b1 = new byte[SIZE]; d.b2 = new byte[SIZE]; d.s1 = new short[SIZE]; d.s2 = new short[SIZE]; d.c1 = new char[SIZE];
            d.i1 = new int[SIZE]; d.i2 = new int[SIZE]; d.l1 = new long[SIZE]; d.l2 = new long[SIZE]; d.z = new boolean[SIZE];
            d.f1 = new float[SIZE]; d.f2 = new float[SIZE]; d.d1 = new double[SIZE]; d.d2 = new double[SIZE];
        }
        Data d = MASTER;
        for (int i = 0; i < SIZE; i++) {
            d.b1[i] = (byte) edgy(8); d.b2[i] = (byte) edgy(8); d.s1[i] = (short) edgy(16); d.s2[i] = (short) edgy(16);
            d.c1[i] = (char) edgy(16); d.i1[i] = (int) edgy(32); d.i2[i] = (int) edgy(32); d.l1[i] = edgy(64); d.l2[i] = edgy(64);
            d.f1[i] = (float) real(i); d.f2[i] = (float) real(i); d.d1[i] = real(i); d.d2[i] = real(i); d.z[i] = RANDOM.nextBoolean();
        }
        // Runs of extreme values, on which narrow sums overflow soonest.
        Arrays.fill(d.b1, 192, 400, Byte.MIN_VALUE);
        Arrays.fill(d.b1, 400, 600, (byte) -1);
        Arrays.fill(d.b2, 192, 400, Byte.MAX_VALUE);
        Arrays.fill(d.s1, 192, 400, Short.MIN_VALUE);
        Arrays.fill(d.s2, 192, 400, Short.MIN_VALUE);
        Arrays.fill(d.c1, 192, 400, Character.MAX_VALUE);
        WORK.heap = ByteBuffer.allocate(5 * SIZE).order(ByteOrder.BIG_ENDIAN).put(d.b1).put(d.b2).put(d.b1);
        WORK.direct = ByteBuffer.allocateDirect(5 * SIZE).put(d.b2);
    }

    static Object[] arrays(Data d) {
        return new Object[] {d.b1, d.b2, d.s1, d.s2, d.c1, d.i1, d.i2, d.l1, d.l2, d.f1, d.f2, d.d1, d.d2, d.z};
    }

    /** Runs a kernel on fresh data, and digests all that it may have written and what lies just beyond. */
    static long digest(Kernel kernel, int n) {
        int reach = Math.min(SIZE, n + 90);
        Object[] sources = arrays(MASTER), targets = arrays(WORK);
        for (int i = 0; i < sources.length; i++) System.arraycopy(sources[i], 0, targets[i], 0, reach);
        Data d = WORK;
        long h = kernel.run(d, n);
        for (int i = 0; i < reach; i++) {
            h = (h ^ h >>> 29) * 31 + d.b1[i] + 3 * d.b2[i] + 5 * d.s1[i] + 7 * d.s2[i] + 11 * d.c1[i] + 13L * d.i1[i] + 17L * d.i2[i]
                + 19 * d.l1[i] + 23 * d.l2[i] + 29L * Float.floatToIntBits(d.f1[i]) + 37L * Float.floatToIntBits(d.f2[i])
                + 41 * Double.doubleToLongBits(d.d1[i]) + 43 * Double.doubleToLongBits(d.d2[i]) + (d.z[i] ? 47 : 0);
        }
        return h;
    }

    static void check(String name, int usualLength, Kernel kernel) {
        Data d = WORK;
        for (int round = 0; round < 30_000 / usualLength + 10; round++) {
            d.from = d.to = 0;
            d.k = round % 3 == 0 ? -1 : 100;
            digest(kernel, usualLength);
        }
        long h = 0;
        for (int round = 0; round < 170; round++) {
            d.from = RANDOM.nextInt(round % 2 == 0 ? 4 : 40);
            d.to = RANDOM.nextInt(round % 4 < 2 ? 4 : 40);
            d.k = KS[round % KS.length];
            h = h * 31 + digest(kernel, round < 160 ? round : SIZE - 50 - RANDOM.nextInt(SIZE - 700));
        }
        System.out.println(name + " " + h);
    }

    static void check(String name, Kernel kernel) { check(name, 300, kernel); }

    public static void main(String[] args) {
        check("xorBytes", (d, n) -> xorBytes(d.b1, d.k % 2 == 0 ? d.b2 : d.b1, n, d.from, d.to));
        check("shiftWithin", (d, n) -> shiftWithin(d.s1, n, d.from, d.to));
        check("storeThenLoad", (d, n) -> storeThenLoad(d.i1, d.i2, n, d.from, d.to));
        check("average", (d, n) -> average(d.b1, d.b2, n));
        check("byteShifts", (d, n) -> byteShifts(d.b1, d.b2, n));
        check("byteProducts", (d, n) -> byteProducts(d.b1, d.b2, n, d.k));
        check("variableShifts", (d, n) -> variableShifts(d.s1, d.l1, n, d.k));
        check("attenuate", 20, (d, n) -> attenuate(d.s1, d.s2, n, d.k));
        check("mix", (d, n) -> mix(d.s1, d.s2, n));
        check("clamp", (d, n) -> clamp(d.i1, d.b1, n));
        check("upperCase", (d, n) -> upperCase(d.c1, n));
        check("inflate", (d, n) -> inflate(d.b1, d.c1, n, d.from));
        check("deflate", (d, n) -> deflate(d.c1, d.b1, n));
        check("widen", (d, n) -> widen(d.b1, d.c1, d.i1, d.l1, n));
        check("unsignedInts", (d, n) -> unsignedInts(d.i1, d.l1, n));
        check("narrow", (d, n) -> narrow(d.l1, d.i1, d.s1, n));
        check("casts", (d, n) -> casts(d.i1, d.i2, n));
        check("bits", (d, n) -> bits(d.i1, d.i2, n, d.k));
        check("toFloats", (d, n) -> toFloats(d.s1, d.i1, d.f1, n));
        check("fromFloats", (d, n) -> fromFloats(d.f1, d.i1, d.s1, n));
        check("toDoubles", (d, n) -> toDoubles(d.i1, d.f1, d.d1, n));
        check("fromDoubles", (d, n) -> fromDoubles(d.d1, d.i1, d.f1, n));
        check("rounding", (d, n) -> rounding(d.d1, d.d2, n));
        check("rectify", (d, n) -> rectify(d.f1, d.f2, n));
        check("floatLimits", (d, n) -> floatLimits(d.f1, d.f2, n));
        check("threshold", (d, n) -> threshold(d.i1, d.z, n, d.k));
        check("counting", (d, n) -> counting(d.b1, d.l1, n, d.k));
        check("fillBytes", 4000, (d, n) -> fillBytes(d.b1, n, d.from, d.k));
        check("fillChars", 4000, (d, n) -> fillChars(d.c1, n, d.from, d.k));
        check("fillFloats", 4000, (d, n) -> fillFloats(d.f1, n, d.from, d.k));
        check("fillLongs", 4000, (d, n) -> fillLongs(d.l1, n, d.from, d.k * 0x1234567890abL));
        check("sumBytes", (d, n) -> sumBytes(d.b1, n, d.k));
        check("sumUnsigned", (d, n) -> sumUnsigned(d.b1, d.c1, n));
        check("sumInts", (d, n) -> sumInts(d.i1, n));
        check("dotShorts", (d, n) -> dotShorts(d.s1, d.s2, n));
        check("dotShortsLong", (d, n) -> dotShortsLong(d.s1, d.s2, n));
        check("distance", (d, n) -> distance(d.b1, d.b2, n));
        check("count", (d, n) -> count(d.b1, n, d.k));
        check("countUnsigned", (d, n) -> countUnsigned(d.b1, d.c1, n, d.k));
        check("countDoubles", (d, n) -> countDoubles(d.d1, n));
        check("sumWhere", (d, n) -> sumWhere(d.z, n));
        check("eitherWay", (d, n) -> eitherWay(d.i1, n, d.k));
        check("bitCounts", (d, n) -> bitCounts(d.i1, d.b1, n));
        check("extremes", (d, n) -> extremes(d.b1, d.c1, n, d.k));
        check("extremeInts", (d, n) -> extremeInts(d.i1, n));
        check("extremeFloats", (d, n) -> extremeFloats(d.f1, d.d1, n, d.from));
        check("bitwise", (d, n) -> bitwise(d.b1, d.s1, n, d.k));
        check("hashBytes", (d, n) -> hashBytes(d.b1, n, d.k));
        check("hashChars", (d, n) -> hashChars(d.c1, n));
        check("hashLongs", (d, n) -> hashLongs(d.l1, n));
        check("squares", (d, n) -> squares(n, d.k));
        check("prefixSums", (d, n) -> prefixSums(d.i1, n));
        check("floatSum", (d, n) -> floatSum(d.f1, n));
        check("hashWhere", (d, n) -> hashWhere(d.b1, n));
        check("storeWhere", (d, n) -> storeWhere(d.i1, n));
        check("largestFloat", (d, n) -> largestFloat(d.f1, n));
        check("byteSum", (d, n) -> byteSum(d.b1, n));
        check("overwritten", (d, n) -> overwritten(d.l1, n, d.k));
        check("sumBuffer", (d, n) -> sumBuffer(d.direct, n, d.from));
        check("sumWords", (d, n) -> sumWords(d.heap, n, d.from));
        check("sumByOffset", (d, n) -> sumByOffset(d.heap, n, d.from));
        check("hashBackwards", (d, n) -> hashBackwards(d.direct, n, d.from));
        check("shiftDown", (d, n) -> shiftDown(d.s1, n, d.from, d.to));
        check("widenDown", (d, n) -> widenDown(d.b1, d.l1, n));
        check("fillDown", 4000, (d, n) -> fillDown(d.i1, n, d.from, d.k));
        check("mirrored", (d, n) -> mirrored(d.i1, n, d.from, d.to));
        check("reversed", (d, n) -> reversed(d.i1, d.i2, n));
        check("everyOther", (d, n) -> everyOther(d.i1, n));
        check("cursors", (d, n) -> cursors(d.b1, n, d.from, d.to));
        check("cursorsApart", (d, n) -> cursorsApart(d.i1, d.c1, n, d.to));
        check("cursorRunsOut", (d, n) -> cursorRunsOut(d.i1, n, d.to));
        check("byHand", (d, n) -> byHand(d.i1, n, d.from, d.to));
        check("inPairs", (d, n) -> inPairs(d.b1, d.s1, n));
        check("unlikePairs", (d, n) -> unlikePairs(d.i1, d.i2, n));
        check("swappedPairs", (d, n) -> swappedPairs(d.i1, d.i2, n));
    }
}
