// The inner loops of databases, search engines, brokers, parsers and graphics libraries.
// sources: harness/Kernels.java
// timeout: 300
import java.nio.*;
import java.nio.charset.StandardCharsets;
import java.text.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;

public class Engines {
    static Random random = new Random(47);
    static int[] numbers = random.ints(4096, 0, 100_000).toArray(), sorted = Arrays.stream(numbers).sorted().toArray();
    static long[] keys = random.longs(4096).toArray();
    static double[] samples = random.doubles(1024).toArray();
    static String[] words = Arrays.stream(numbers).limit(1000).mapToObj(n -> Integer.toString(n * 7919, 36) + "<b>".substring(n % 4)).toArray(String[]::new);
    static String prose = String.join(" ", words);
    static byte[] bytes = prose.getBytes(StandardCharsets.ISO_8859_1);
    static Object kept;

    static long bloomFilter() {
        long[] bits = new long[1021];
        long sum = 0, size = bits.length * 64L;
        for (long key : keys) {
            long combined = key;
            for (int i = 0; i < 4; i++, combined += key >>> 32) {
                long index = (combined & Long.MAX_VALUE) % size;
                if ((bits[(int) (index >>> 6)] & 1L << index) != 0) sum++;
                bits[(int) (index >>> 6)] |= 1L << index;
            }
        }
        return sum;
    }

    static long countDistinct() {
        byte[] registers = new byte[1024];
        for (long key : keys) {
            int index = (int) (key >>> 54);
            registers[index] = (byte) Math.max(registers[index], Long.numberOfLeadingZeros(key << 10 | 512) + 1);
        }
        double sum = 0;
        for (byte register : registers) sum += Math.scalb(1.0, -register);
        return (long) (1e6 / sum);
    }

    static abstract class Postings {
        int document = -1;

        abstract int advance(int target);
    }

    static final class ListedPostings extends Postings {
        int at;

        int advance(int target) {
            while (at < sorted.length && sorted[at] < target) at++;
            return document = at < sorted.length ? sorted[at] : Integer.MAX_VALUE;
        }
    }

    static final class RegularPostings extends Postings {
        int step = 3;

        int advance(int target) { return document = target > 100_000 ? Integer.MAX_VALUE : (target + step - 1) / step * step; }
    }

    static long intersectPostings() {
        Postings[] all = {new ListedPostings(), new RegularPostings(), new ListedPostings()};
        long sum = 0;
        search:
        for (int target = 0; target != Integer.MAX_VALUE; ) {
            for (Postings postings : all) {
                if (postings.document < target && postings.advance(target) > target) {
                    target = postings.document;
                    continue search;
                }
            }
            sum += target++;
        }
        return sum;
    }

    static long radixPasses() {
        int[] from = numbers.clone(), to = new int[from.length], counts = new int[257];
        for (int shift = 0; shift < 24; shift += 8) {
            Arrays.fill(counts, 0);
            for (int number : from) counts[(number >>> shift & 255) + 1]++;
            for (int i = 1; i < counts.length; i++) counts[i] += counts[i - 1];
            for (int number : from) to[counts[number >>> shift & 255]++] = number;
            int[] swapped = from;
            from = to;
            to = swapped;
        }
        return from[2000];
    }

    static long compareRowKeys() {
        long sum = 0;
        for (int i = 0; i < 4000; i++) sum += Integer.signum(Arrays.compareUnsigned(bytes, i, i + 20, bytes, i & ~1, (i & ~1) + 12 + (i & 15)));
        return sum;
    }

    static long escapeMarkup() {
        StringBuilder out = new StringBuilder();
        int done = 0;
        for (int i = 0; i < prose.length(); i++) {
            String entity = switch (prose.charAt(i)) {
                case '<' -> "&lt;";
                case '>' -> "&gt;";
                case '&' -> "&amp;";
                default -> null;
            };
            if (entity != null) {
                out.append(prose, done, i).append(entity);
                done = i + 1;
            }
        }
        return out.length();
    }

    static short[][] transitions = new short[16][128];

    static {
        for (short[] row : transitions) for (int i = 0; i < row.length; i++) row[i] = (short) random.nextInt(16);
    }

    static long tableLexer() {
        long sum = 0;
        int state = 0;
        CharSequence input = CharBuffer.wrap(prose);
        for (int i = 0; i < input.length(); i++) {
            state = transitions[state][input.charAt(i) & 127];
            if (state == 3) sum += i;
        }
        return sum;
    }

    static long headersIgnoringCase() {
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (int i = 0; i < 30; i++) headers.put("X-Header-" + words[i], words[i]);
        long sum = 0;
        for (int i = 0; i < 300; i++) sum += headers.getOrDefault("x-header-".concat(words[i % 40]), "").length();
        return sum;
    }

    static long fourierTransform() {
        double[] real = samples.clone(), imaginary = new double[real.length];
        for (int half = 1; half < real.length; half *= 2) {
            double stepReal = StrictMath.cos(Math.PI / half), stepImaginary = StrictMath.sin(Math.PI / half);
            for (int start = 0; start < real.length; start += 2 * half) {
                double c = 1, s = 0;
                for (int i = start, j = start + half; i < start + half; i++, j++) {
                    double x = real[j] * c - imaginary[j] * s, y = real[j] * s + imaginary[j] * c;
                    real[j] = real[i] - x;
                    imaginary[j] = imaginary[i] - y;
                    real[i] += x;
                    imaginary[i] += y;
                    double next = c * stepReal - s * stepImaginary;
                    s = c * stepImaginary + s * stepReal;
                    c = next;
                }
            }
        }
        return (long) (real[5] * 1e6);
    }

    static int[] canvas = new int[4096];

    static long blendPixels() {
        int[] source = numbers, target = canvas;
        Arrays.fill(target, 0x204060);
        for (int alpha = 40; alpha < 200; alpha += 40) {
            for (int i = 0; i < source.length; i++) {
                int outer = ((source[i] & 0xff00ff) * alpha + (target[i] & 0xff00ff) * (256 - alpha)) >>> 8 & 0xff00ff;
                target[i] = outer | ((source[i] & 0xff00) * alpha + (target[i] & 0xff00) * (256 - alpha)) >>> 8 & 0xff00;
            }
        }
        return target[99];
    }

    static long sparseProduct() {
        double sum = 0;
        for (int row = 0; row < 512; row++) {
            double dot = 0;
            for (int at = row * 7, end = at + 3 + (numbers[row] & 7); at < end; at++) dot += samples[at & 1023] * samples[numbers[at] & 1023];
            sum += dot;
        }
        return (long) (sum * 1e6);
    }

    static long unionFind() {
        int[] parents = new int[4096];
        Arrays.setAll(parents, i -> i);
        long joined = 0;
        for (int i = 1; i < numbers.length; i++) {
            int one = root(parents, numbers[i] & 4095), other = root(parents, numbers[i - 1] >> 3 & 4095);
            if (one != other) joined++;
            parents[one] = other;
        }
        return joined;
    }

    static int root(int[] parents, int node) {
        while (parents[node] != node) node = parents[node] = parents[parents[node]];
        return node;
    }

    static long compressSeries() {
        long[] out = new long[8192];
        long previous = 0;
        int position = 0;
        for (double sample : samples) {
            long bits = Double.doubleToLongBits((float) sample), change = bits ^ previous;
            int trailing = Long.numberOfTrailingZeros(change), width = 64 - Long.numberOfLeadingZeros(change) - trailing;
            out[position >>> 6] |= change >>> trailing << position;
            if ((position & 63) + width > 64) out[(position >>> 6) + 1] = change >>> trailing >>> -position;
            position += width;
            previous = bits;
        }
        return position + out[7];
    }

    static long maskFrames() {
        byte[] mask = {1, 2, 3, 4}, payload = bytes.clone();
        for (int i = 0; i < payload.length; i++) payload[i] ^= mask[i % 4];
        return payload[777];
    }

    static long swapByteOrder() {
        ByteBuffer buffer = ByteBuffer.allocate(4 * numbers.length);
        buffer.asIntBuffer().put(numbers);
        long[] longs = new long[numbers.length / 2];
        buffer.asLongBuffer().get(longs);
        return longs[55];
    }

    static long selectRows() {
        int[] selected = canvas;
        int count = 0;
        for (int i = 0; i < numbers.length; i++) {
            selected[count] = i;
            count += numbers[i] > 30_000 & keys[i] < 0 ? 1 : 0;
        }
        long sum = 0;
        for (int i = 0; i < count; i++) sum = Math.addExact(sum, numbers[selected[i]]);
        return sum;
    }

    static long groupByRows() {
        Map<List<Object>, long[]> groups = new HashMap<>();
        for (int i = 0; i < 2000; i++) groups.computeIfAbsent(Arrays.asList(words[i & 7], numbers[i] & 15), key -> new long[1])[0] += i;
        return groups.size();
    }

    static NavigableMap<Long, String> ring = new TreeMap<>();

    static {
        for (int i = 0; i < 500; i++) ring.put(keys[i], words[i]);
    }

    static long consistentHashing() {
        long sum = 0;
        for (int i = 1000; i < 2000; i++) {
            SortedMap<Long, String> tail = ring.tailMap(keys[i]);
            sum += ring.get(tail.isEmpty() ? ring.firstKey() : tail.firstKey()).length();
        }
        return sum;
    }

    static long limitRates() {
        Semaphore permits = new Semaphore(5);
        AtomicLongArray buckets = new AtomicLongArray(64);
        AtomicReference<Duration> waited = new AtomicReference<>(Duration.ZERO);
        for (int i = 0; i < 2000; i++) {
            if (!permits.tryAcquire()) continue;
            buckets.accumulateAndGet(i & 63, TimeUnit.MILLISECONDS.toMicros(numbers[i]), Math::max);
            waited.updateAndGet(time -> time.plusNanos(700_000));
            permits.release();
        }
        return buckets.get(5) + waited.get().toMillis();
    }

    interface Subscriber<T> { void next(T item); }

    static <T, R> Subscriber<T> mapping(Function<T, R> mapper, Subscriber<R> out) { return item -> out.next(Objects.requireNonNull(mapper.apply(item))); }

    static <T> Subscriber<T> filtering(Predicate<T> test, Subscriber<T> out) { return item -> { if (test.test(item)) out.next(item); }; }

    static long reactiveChain() {
        long[] sum = {0};
        Subscriber<Integer> tail = mapping(n -> n * 3L, filtering(n -> n % 5 != 0, (Long n) -> sum[0] += n));
        Subscriber<String> head = filtering(word -> !word.isEmpty(), mapping(String::hashCode, mapping(n -> n >> 4, tail)));
        kept = head;
        for (String word : words) head.next(word);
        return sum[0];
    }

    sealed interface Step permits Done, More {}

    record Done(long result) implements Step {}

    record More(Supplier<Step> rest) implements Step {}

    static Step sumDown(int n, long sum) { return n == 0 ? new Done(sum) : new More(() -> sumDown(n - 1, sum + n)); }

    static long trampolines() {
        Step step = sumDown(numbers.length, 0);
        while (step instanceof More more) step = more.rest().get();
        return ((Done) step).result();
    }

    static long linkedQueues() {
        LinkedList<String> list = new LinkedList<>(Arrays.asList(words));
        for (ListIterator<String> at = list.listIterator(); at.hasNext(); ) {
            String word = at.next();
            if (word.endsWith(">")) at.remove(); else at.add(word);
        }
        return new LinkedHashSet<>(list).size();
    }

    static DecimalFormat prices = new DecimalFormat("#,##0.00", DecimalFormatSymbols.getInstance(Locale.ROOT));

    static long formatPrices() throws ParseException {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += prices.parse(prices.format(numbers[i] / 7.0)).longValue();
        return sum;
    }

    static ZoneId zone = ZoneId.of("Europe/Paris");

    static long bucketByDay() {
        long sum = 0;
        for (int i = 0; i < 500; i++) {
            ZonedDateTime time = Instant.ofEpochSecond(1_500_000_000L + numbers[i] * 999L).atZone(zone);
            sum += time.toLocalDate().atStartOfDay(zone).toEpochSecond() + time.getDayOfWeek().getValue();
        }
        return sum;
    }

    static long normaliseUris() {
        long sum = 0;
        java.net.URI base = java.net.URI.create("https://example.org/api/v1/items/");
        for (int i = 0; i < 100; i++) sum += base.resolve("../users/" + numbers[i] + "?page=2#top").normalize().toString().length();
        return sum;
    }

    static long tokeniseAndReverse() {
        long sum = 0;
        for (StringTokenizer tokens = new StringTokenizer(prose, " <>"); tokens.hasMoreTokens(); ) {
            sum += new StringBuilder(tokens.nextToken()).reverse().toString().lastIndexOf('a');
        }
        return sum;
    }

    static long summariseSamples() {
        DoubleSummaryStatistics all = Arrays.stream(samples).map(x -> x * x).summaryStatistics();
        double median = Arrays.stream(samples).sorted().skip(samples.length / 2).findFirst().orElseThrow();
        return (long) (1e6 * (all.getAverage() + all.getMax() + median));
    }

    static Object[] rows = Arrays.stream(words).map(word -> new Object[] {word, word.length(), new int[] {1, word.length()}}).toArray();

    static long compareDeeply() {
        long sum = 0;
        for (int i = 1; i < rows.length; i++) {
            sum += Arrays.deepHashCode((Object[]) rows[i]) + (Objects.deepEquals(rows[i], ((Object[]) rows[i & ~1]).clone()) ? 1 : 0);
        }
        return sum;
    }

    static long nearestCentres() {
        float[] centres = new float[256];
        for (int i = 0; i < centres.length; i++) centres[i] = (float) samples[i];
        long sum = 0;
        for (int point = 0; point < 1000; point += 8) {
            float least = Float.POSITIVE_INFINITY;
            for (int centre = 0; centre < centres.length; centre += 8) {
                float distance = 0;
                for (int i = 0; i < 8; i++) distance += Math.abs(centres[centre + i] - (float) samples[point + i]);
                least = Math.min(least, distance);
            }
            sum += Math.round(least * 1000);
        }
        return sum;
    }

    static long multiplyModulo() {
        long sum = 0, modulus = 1_000_000_007L + (numbers[0] & 2);
        for (int i = 0; i < 100; i++) {
            long power = 1;
            for (long base = Math.floorMod(keys[i], modulus), exponent = numbers[i]; exponent > 0; exponent >>= 1) {
                if ((exponent & 1) != 0) power = power * base % modulus;
                base = base * base % modulus;
            }
            sum += power;
        }
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "bloomFilter", Engines::bloomFilter);
        Kernels.measure(args, "countDistinct", Engines::countDistinct);
        Kernels.measure(args, "intersectPostings", Engines::intersectPostings);
        Kernels.measure(args, "radixPasses", Engines::radixPasses);
        Kernels.measure(args, "compareRowKeys", Engines::compareRowKeys);
        Kernels.measure(args, "escapeMarkup", Engines::escapeMarkup);
        Kernels.measure(args, "tableLexer", Engines::tableLexer);
        Kernels.measure(args, "headersIgnoringCase", Engines::headersIgnoringCase);
        Kernels.measure(args, "fourierTransform", Engines::fourierTransform);
        Kernels.measure(args, "blendPixels", Engines::blendPixels);
        Kernels.measure(args, "sparseProduct", Engines::sparseProduct);
        Kernels.measure(args, "unionFind", Engines::unionFind);
        Kernels.measure(args, "compressSeries", Engines::compressSeries);
        Kernels.measure(args, "maskFrames", Engines::maskFrames);
        Kernels.measure(args, "swapByteOrder", Engines::swapByteOrder);
        Kernels.measure(args, "selectRows", Engines::selectRows);
        Kernels.measure(args, "groupByRows", Engines::groupByRows);
        Kernels.measure(args, "consistentHashing", Engines::consistentHashing);
        Kernels.measure(args, "limitRates", Engines::limitRates);
        Kernels.measure(args, "reactiveChain", Engines::reactiveChain);
        Kernels.measure(args, "trampolines", Engines::trampolines);
        Kernels.measure(args, "linkedQueues", Engines::linkedQueues);
        Kernels.measure(args, "formatPrices", Engines::formatPrices);
        Kernels.measure(args, "bucketByDay", Engines::bucketByDay);
        Kernels.measure(args, "normaliseUris", Engines::normaliseUris);
        Kernels.measure(args, "tokeniseAndReverse", Engines::tokeniseAndReverse);
        Kernels.measure(args, "summariseSamples", Engines::summariseSamples);
        Kernels.measure(args, "compareDeeply", Engines::compareDeeply);
        Kernels.measure(args, "nearestCentres", Engines::nearestCentres);
        Kernels.measure(args, "multiplyModulo", Engines::multiplyModulo);
    }
}
