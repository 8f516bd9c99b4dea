// Inner loops of linear algebra, images, sound, search engines and column stores.
// sources: harness/Kernels.java
// timeout: 300
import java.math.*;
import java.nio.*;
import java.util.*;

public class Numerics {
    static final int SIZE = 4096, SIDE = 64;
    static int[] ints = new Random(1).ints(SIZE, 0, 1 << 20).toArray(), intResults = new int[SIZE];
    static long[] longs = new Random(2).longs(SIZE).toArray(), longResults = new long[SIZE];
    static double[] doubles = new Random(3).doubles(SIZE, 1, 1000).toArray(), doubleResults = new double[SIZE];
    static double[][] matrix = new double[SIDE][], product = new double[SIDE][SIDE];
    static float[] floats = new float[SIZE];
    static byte[] bytes = new byte[4 * SIZE], byteResults = new byte[4 * SIZE];
    static ByteBuffer heap = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), direct = ByteBuffer.allocateDirect(4 * SIZE);

    static {
        new Random(4).nextBytes(bytes);
        direct.put(0, bytes);
        for (int i = 0; i < SIZE; i++) floats[i] = (float) doubles[i];
        for (int i = 0; i < SIDE; i++) matrix[i] = Arrays.copyOfRange(doubles, i * SIDE, (i + 1) * SIDE);
    }

    static long multiplyMatrices() {
        for (int i = 0; i < SIDE; i++) {
            double[] row = product[i];
            Arrays.fill(row, 0);
            for (int k = 0; k < SIDE; k++) {
                double factor = matrix[i][k];
                double[] other = matrix[k];
                for (int j = 0; j < row.length; j++) row[j] += factor * other[j];
            }
        }
        return (long) product[7][9];
    }

    static long relaxGrid() {
        for (int i = 1; i < SIDE - 1; i++) {
            for (int j = 1; j < SIDE - 1; j++) product[i][j] = (matrix[i - 1][j] + matrix[i + 1][j] + matrix[i][j - 1] + matrix[i][j + 1]) / 4;
        }
        return (long) product[7][9];
    }

    static long cosineSimilarity() {
        float dot = 0, left = 0, right = 0;
        for (int i = 0; i < SIZE / 2; i++) {
            float a = floats[i], b = floats[i + SIZE / 2];
            dot += a * b;
            left += a * a;
            right += b * b;
        }
        return (long) (1e6 * dot / Math.sqrt((double) left * right));
    }

    static long complexProducts() {
        double[] in = doubles, out = doubleResults;
        for (int i = 0; i < in.length - 1; i += 2) {
            out[i] = in[i] * 0.6 - in[i + 1] * 0.8;
            out[i + 1] = in[i] * 0.8 + in[i + 1] * 0.6;
        }
        return (long) out[77];
    }

    static long unrolledByHand() {
        int[] in = ints, out = intResults;
        for (int i = 0; i < in.length - 3; i += 4) {
            out[i] = in[i] * 3 + 1;
            out[i + 1] = in[i + 1] * 3 + 1;
            out[i + 2] = in[i + 2] * 3 + 1;
            out[i + 3] = in[i + 3] * 3 + 1;
        }
        return out[77];
    }

    static long countDown() {
        int[] in = ints, out = intResults;
        for (int i = in.length - 1; i >= 0; i--) out[i] = in[i] ^ in[i] >>> 7;
        return out[77];
    }

    static void mask(byte[] in, int from, byte[] out, int to, int count) {
        while (count-- > 0) out[to++] = (byte) (in[from++] ^ 0x5c);
    }

    static long movingCursors() {
        for (int i = 0; i < 16; i++) mask(bytes, i, byteResults, 2 * i, 1000);
        return byteResults[77];
    }

    static long bufferColumns() {
        long sum = 0;
        for (int i = 0; i < SIZE; i++) sum += heap.getInt(4 * i);
        for (int at = 0; at < 4 * SIZE; at += 8) sum ^= direct.getLong(at);
        return sum;
    }

    static long bufferViews() {
        IntBuffer view = direct.asIntBuffer();
        view.get(intResults);
        LongBuffer wide = ByteBuffer.wrap(byteResults).asLongBuffer().put(longs, 0, SIZE / 2);
        return intResults[77] + wide.get(5);
    }

    static long unpackPixels() {
        int[] out = intResults;
        byte[] in = bytes;
        for (int i = 0; i < out.length; i++) out[i] = (in[3 * i] & 255) * 77 + (in[3 * i + 1] & 255) * 150 + (in[3 * i + 2] & 255) * 29 >> 8;
        return out[77];
    }

    static long filterColumn() {
        int selected = 0;
        for (int i = 0; i < SIZE; i++) if (ints[i] < 300_000 && doubles[i] > 200) intResults[selected++] = i;
        return selected;
    }

    static long prefixSumsAndHistogram() {
        int[] counts = new int[257];
        for (byte value : bytes) counts[(value & 255) + 1]++;
        for (int i = 1; i < counts.length; i++) counts[i] += counts[i - 1];
        for (byte value : bytes) byteResults[counts[value & 255]++] = value;
        return byteResults[7777];
    }

    static long unpackBits() {
        int width = 3 + (ints[0] & 7);
        for (int i = 0; i < SIZE; i++) {
            int word = i * width >>> 6, shift = i * width & 63;
            long low = longs[word] >>> shift;
            intResults[i] = (int) (shift + width > 64 ? low | longs[word + 1] << -shift : low) & (1 << width) - 1;
        }
        return intResults[77];
    }

    static long divideAndWrap() {
        long sum = 0, modulus = 1_000_000_007L + ints[0];
        for (int i = 0; i < SIZE; i++) sum += longs[i] % modulus + Math.floorMod(longs[i], 86_400_000L) + longs[i] / 1000 + ints[i] % (i + 1);
        return sum;
    }

    static long wrapAngles() {
        double sum = 0;
        for (int i = 0; i < SIZE; i++) sum += doubles[i] % 360 + floats[i] % 1;
        return (long) sum;
    }

    static long greatCircles() {
        double sum = 0;
        for (int i = 0; i < 500; i++) {
            double north = Math.toRadians(doubles[i] / 12), half = Math.sin(north / 2);
            sum += Math.asin(half * Math.cos(north)) + Math.atan2(half, north) + Math.hypot(half, north);
        }
        return (long) sum;
    }

    static long activations() {
        double sum = 0;
        for (int i = 0; i < 1000; i++) {
            double x = doubles[i] / 500;
            sum += 1 / (1 + Math.exp(-x)) + Math.tanh(x) + Math.log1p(x) + Math.pow(x, 2) + Math.pow(x, 0.5);
        }
        return (long) sum;
    }

    static long quantise() {
        for (int i = 0; i < SIZE; i++) intResults[i] = Math.round(floats[i] * 0.127f);
        for (int i = 0; i < SIZE; i++) longResults[i] = (long) (doubles[i] * 1e6);
        return intResults[77] + longResults[77];
    }

    static long randomDraws() {
        Random shared = new Random(5);
        SplittableRandom own = new SplittableRandom(5);
        double sum = 0;
        for (int i = 0; i < 1000; i++) sum += shared.nextGaussian() + own.nextInt(1000) + own.nextDouble();
        return (long) sum;
    }

    static long exactMoney() {
        BigDecimal balance = BigDecimal.ONE;
        for (int i = 0; i < 100; i++) {
            balance = balance.add(BigDecimal.valueOf(longs[i], 4)).divide(BigDecimal.valueOf(ints[i] + 1, 5), MathContext.DECIMAL128);
        }
        return balance.toString().hashCode();
    }

    static long smallTables() {
        long sum = 0;
        for (int i = 0; i < 500; i++) {
            double[][] rotation = new double[3][3];
            for (int row = 0; row < 3; row++) for (int column = 0; column < 3; column++) rotation[row][column] = doubles[i + row] * column;
            sum += (long) (rotation[0][1] * rotation[2][2] - rotation[1][1]);
        }
        return sum;
    }

    static long shortRows() {
        long sum = 0;
        for (int i = 0; i < 2000; i++) {
            int length = 2 + (ints[i] & 7);
            Arrays.fill(intResults, 0, length, i);
            for (int j = 0; j < length; j++) sum += intResults[j] * ints[i + j];
        }
        return sum;
    }

    static long scanForBytes() {
        byte[] in = bytes;
        long sum = 0;
        for (int start = 0; start < in.length; start++) {
            int end = start;
            while (end < in.length && in[end] != '\n') end++;
            sum += (long) (end - start) * start;
            start = end;
        }
        return sum;
    }

    static BitSet evens = BitSet.valueOf(longs), sparse = BitSet.valueOf(Arrays.stream(longs).map(x -> x & x >>> 9 & x << 5 & x >>> 21).toArray());

    static long combineBitSets() {
        BitSet both = (BitSet) evens.clone();
        for (int i = 0; i < 5; i++) {
            both.xor(sparse);
            both.or(evens);
            both.andNot(sparse);
        }
        return both.cardinality();
    }

    static long fillReferences() {
        Object[] slots = new Object[SIZE];
        for (int i = 0; i < 5; i++) Arrays.fill(slots, i % 2 == 0 ? null : evens);
        List<Object> list = new ArrayList<>(Arrays.asList(slots));
        long size = list.size() + list.indexOf(sparse);
        list.clear();
        return size;
    }

    /** Arguments, if any, name the kernels to run. */
    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "multiplyMatrices", Numerics::multiplyMatrices);
        Kernels.measure(args, "relaxGrid", Numerics::relaxGrid);
        Kernels.measure(args, "cosineSimilarity", Numerics::cosineSimilarity);
        Kernels.measure(args, "complexProducts", Numerics::complexProducts);
        Kernels.measure(args, "unrolledByHand", Numerics::unrolledByHand);
        Kernels.measure(args, "countDown", Numerics::countDown);
        Kernels.measure(args, "movingCursors", Numerics::movingCursors);
        Kernels.measure(args, "bufferColumns", Numerics::bufferColumns);
        Kernels.measure(args, "bufferViews", Numerics::bufferViews);
        Kernels.measure(args, "unpackPixels", Numerics::unpackPixels);
        Kernels.measure(args, "filterColumn", Numerics::filterColumn);
        Kernels.measure(args, "prefixSumsAndHistogram", Numerics::prefixSumsAndHistogram);
        Kernels.measure(args, "unpackBits", Numerics::unpackBits);
        Kernels.measure(args, "divideAndWrap", Numerics::divideAndWrap);
        Kernels.measure(args, "wrapAngles", Numerics::wrapAngles);
        Kernels.measure(args, "greatCircles", Numerics::greatCircles);
        Kernels.measure(args, "activations", Numerics::activations);
        Kernels.measure(args, "quantise", Numerics::quantise);
        Kernels.measure(args, "randomDraws", Numerics::randomDraws);
        Kernels.measure(args, "exactMoney", Numerics::exactMoney);
        Kernels.measure(args, "smallTables", Numerics::smallTables);
        Kernels.measure(args, "shortRows", Numerics::shortRows);
        Kernels.measure(args, "scanForBytes", Numerics::scanForBytes);
        Kernels.measure(args, "combineBitSets", Numerics::combineBitSets);
        Kernels.measure(args, "fillReferences", Numerics::fillReferences);
    }
}
