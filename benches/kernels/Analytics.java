// The hot paths of column stores, search, codecs, statistics and learning, and of security, caches and schedulers.
// sources: harness/Kernels.java
// timeout: 300
import java.io.*;
import java.math.BigInteger;
import java.net.IDN;
import java.nio.*;
import java.security.*;
import java.security.spec.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import javax.crypto.KeyAgreement;
import javax.xml.stream.*;

public class Analytics {
    static int[] numbers = new Random(1).ints(1 << 15, 0, 1 << 24).toArray();
    static double[] samples = new Random(2).doubles(1 << 15, -1, 1).toArray();
    static float[] signal = new float[1 << 15];
    static byte[] noise = new byte[1 << 16], bytesOut = new byte[1 << 16], prose;
    static int[] intsOut = new int[1 << 16];
    static String[] words = new String[1024];
    static int width = 256, height = 128;

    static {
        Random random = new Random(3);
        random.nextBytes(noise);
        for (int i = 0; i < signal.length; i++) signal[i] = (float) samples[i];
        String[] endings = {"", "s", "ing", "ed", "ational", "ness", "ies", "fully"};
        for (int i = 0; i < words.length; i++) {
            StringBuilder word = new StringBuilder();
            for (int left = 1 + random.nextInt(3); left > 0; left--) {
                word.append("bcdlmnprst".charAt(random.nextInt(10))).append("aeiou".charAt(random.nextInt(5)));
            }
            words[i] = word + "t" + endings[random.nextInt(endings.length)];
        }
        prose = String.join(" ", words).getBytes();
    }

    // These read only some of a result, so that the checksum costs little beside the kernel.
    static long probe(byte[] values, int length) {
        long sum = 0;
        for (int i = 0; i < length; i += 61) sum = sum * 31 + values[i];
        return sum;
    }

    static long probe(int[] values, int length) {
        long sum = 0;
        for (int i = 0; i < length; i += 61) sum = sum * 31 + values[i];
        return sum;
    }

    static long probe(float[] values, int length) {
        long sum = 0;
        for (int i = 0; i < length; i += 61) sum = sum * 31 + Float.floatToIntBits(values[i]);
        return sum;
    }

    static int[] starts = new int[words.length + 1];

    static {
        for (int i = 0; i < words.length; i++) starts[i + 1] = starts[i] + words[i].length() + 1;
    }

    // A column store's string vector: expands dictionary codes into offsets and bytes, under a validity bitmap.
    static long expandDictionary() {
        int end = 0;
        for (int row = 0; row < 4000; row++) {
            if (((noise[row >> 3] | noise[512 + (row >> 3)]) >> (row & 7) & 1) != 0) {
                int code = numbers[row] & 1023, length = starts[code + 1] - starts[code] - 1;
                System.arraycopy(prose, starts[code], bytesOut, end, length);
                end += length;
            }
            intsOut[row] = end;
        }
        return probe(bytesOut, end) + probe(intsOut, 4000);
    }

    // A column file's encoding of floats: scatters each value's four bytes into four planes, and gathers them again.
    static long splitBytePlanes() {
        int count = bytesOut.length / 4;
        for (int i = 0; i < count; i++) {
            int bits = Float.floatToRawIntBits(signal[i]);
            for (int plane = 0; plane < 4; plane++) bytesOut[plane * count + i] = (byte) (bits >>> 8 * plane);
        }
        for (int i = 0; i < count; i++) {
            floatsOut[i] = Float.intBitsToFloat(bytesOut[i] & 255 | (bytesOut[count + i] & 255) << 8
                    | (bytesOut[2 * count + i] & 255) << 16 | bytesOut[3 * count + i] << 24);
        }
        return probe(floatsOut, count);
    }

    static float[] floatsOut = new float[1 << 15];
    static int subspaces = 16;

    // A vector index's scan: each distance is a sum of table entries, chosen by the bytes of a quantised vector.
    static long scanCodebooks() {
        float best = Float.MAX_VALUE;
        long sum = 0;
        for (int at = 0; at < noise.length; at += subspaces) {
            float distance = 0;
            for (int part = 0; part < subspaces; part++) distance += signal[part * 256 + (noise[at + part] & 255)];
            if (distance < best) {
                best = distance;
                sum += at;
            }
        }
        return sum + Float.floatToIntBits(best);
    }

    // A search engine's near-duplicate signature: keeps the least of 64 hashes over each text's shingles.
    static long minHashes() {
        int[] least = new int[64];
        long sum = 0;
        for (int text = 0; text < 16; text++) {
            Arrays.fill(least, Integer.MAX_VALUE);
            for (int at = text * 200, shingle = 0; at < text * 200 + 200; at++) {
                shingle = shingle << 8 | prose[at];
                for (int k = 0; k < least.length; k++) {
                    int hash = (shingle ^ numbers[k]) * 0x2c1b3c6d;
                    hash ^= hash >>> 15;
                    if (hash < least[k]) least[k] = hash;
                }
            }
            sum = sum * 31 + Arrays.hashCode(least);
        }
        return sum;
    }

    static int[] cosines = new int[64];

    static {
        Arrays.setAll(cosines, i -> (int) (1024 * StrictMath.cos((2 * (i >> 3) + 1) * (i & 7) * Math.PI / 16)));
    }

    static void transformLine(int[] from, int[] to, int at, int step) {
        for (int x = 0; x < 8; x++) {
            int total = 1024;
            for (int u = 0; u < 8; u++) total += from[at + u * step] * cosines[x * 8 + u];
            to[at + x * step] = total >> 11;
        }
    }

    // A photo decoder's blocks: dequantises, applies a fixed-point cosine transform both ways, and clamps to bytes.
    static long cosineBlocks() {
        int[] block = new int[64], half = new int[64];
        for (int at = 0; at < 16384; at += 64) {
            for (int i = 0; i < 64; i++) block[i] = noise[at + i] * (4 - (i >> 4));
            for (int row = 0; row < 8; row++) transformLine(block, half, row * 8, 1);
            for (int column = 0; column < 8; column++) transformLine(half, block, column, 8);
            for (int i = 0; i < 64; i++) bytesOut[at + i] = (byte) Math.max(0, Math.min(255, block[i] + 128));
        }
        return probe(bytesOut, 16384);
    }

    static int pixelBytes = 3;

    // A lossless image decoder: adds to each byte whichever of three decoded neighbours is nearest to their gradient.
    static long unfilterScanlines() {
        byte[] image = bytesOut;
        System.arraycopy(noise, 0, image, 0, width * height);
        for (int y = 1; y < height; y++) {
            for (int at = y * width + pixelBytes; at < (y + 1) * width; at++) {
                int left = image[at - pixelBytes] & 255, up = image[at - width] & 255;
                int corner = image[at - width - pixelBytes] & 255, guess = left + up - corner;
                int a = Math.abs(guess - left), b = Math.abs(guess - up), c = Math.abs(guess - corner);
                image[at] += a <= b && a <= c ? left : b <= c ? up : corner;
            }
        }
        return probe(image, width * height);
    }

    static float cosine = 0.96f, sine = 0.28f;

    // An image library's affine warp: maps each pixel back to the source, and interpolates between four neighbours.
    static long rotateImage() {
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                float u = x * cosine - y * sine, v = x * sine + y * cosine;
                int column = (int) Math.floor(u), row = (int) Math.floor(v), grey = 0;
                if (column >= 0 && row >= 0 && column < width - 1 && row < height - 1) {
                    int at = row * width + column;
                    float across = u - column, down = v - row;
                    float top = (noise[at] & 255) * (1 - across) + (noise[at + 1] & 255) * across;
                    float low = (noise[at + width] & 255) * (1 - across) + (noise[at + width + 1] & 255) * across;
                    grey = (int) (top + (low - top) * down + 0.5f);
                }
                bytesOut[y * width + x] = (byte) grey;
            }
        }
        return probe(bytesOut, width * height);
    }

    // A palette reducer's error diffusion: each pixel's rounding error is spread over two rows, which then swap.
    static long ditherImage() {
        int[] here = new int[width + 2], below = new int[width + 2];
        for (int y = 0; y < height; y++) {
            for (int x = 0; x < width; x++) {
                int wanted = (noise[y * width + x] & 255) + here[x + 1] / 16;
                int shown = wanted < 128 ? 0 : 255, error = wanted - shown;
                bytesOut[y * width + x] = (byte) shown;
                here[x + 2] += 7 * error;
                below[x] += 3 * error;
                below[x + 1] += 5 * error;
                below[x + 2] += error;
            }
            int[] done = here;
            here = below;
            Arrays.fill(below = done, 0);
        }
        return probe(bytesOut, width * height);
    }

    static final class Section {
        float gain = 0.2f, feedback, damping = 0.3f, first, second;

        Section(float feedback) { this.feedback = feedback; }

        float filter(float in) {
            float out = gain * in + first;
            first = 2 * gain * in + feedback * out + second;
            second = gain * in - damping * out;
            return out;
        }
    }

    // An equaliser: passes each sample through a cascade of recursive filters that keep their state in fields.
    static long filterCascade() {
        Section[] sections = new Section[5];
        Arrays.setAll(sections, i -> new Section(0.3f + 0.1f * i));
        for (int i = 0; i < 16384; i++) {
            float value = signal[i];
            for (Section section : sections) value = section.filter(value);
            floatsOut[i] = value;
        }
        return probe(floatsOut, 16384);
    }

    static int[] predictor = {1900, -1100, 600, -300, 150, -70, 30, -10};

    // A lossless audio decoder: predicts each sample from the last few in a long, and writes little-endian shorts.
    static long predictSamples() {
        int order = predictor.length;
        int[] decoded = intsOut;
        Arrays.fill(decoded, 0, order, 0);
        ShortBuffer out = ByteBuffer.wrap(bytesOut).order(ByteOrder.LITTLE_ENDIAN).asShortBuffer();
        for (int i = order; i < 16384; i++) {
            long guess = 0;
            for (int k = 0; k < order; k++) guess += (long) predictor[k] * decoded[i - k - 1];
            decoded[i] = noise[i] + (int) (guess >> 11);
            out.put((short) decoded[i]);
        }
        return probe(bytesOut, out.position() * 2);
    }

    static final class BitReader {
        byte[] bytes = noise;
        long window;
        int held, at;

        int peek(int bits) {
            for (; held < bits; held += 8) window |= (bytes[at++] & 255L) << held;
            return (int) window & (1 << bits) - 1;
        }

        void skip(int bits) {
            window >>>= bits;
            held -= bits;
        }
    }

    static char[] prefixTable = new char[1024];

    static {
        for (int i = 0; i < prefixTable.length; i++) {
            int length = Math.min(10, Integer.numberOfTrailingZeros(i) + 3);
            prefixTable[i] = (char) ((i & (1 << length) - 1) << 4 | length);
        }
    }

    // A decompressor's prefix codes: peeks at a bit reader, and looks up each symbol and its length in one table.
    static long decodePrefixCodes() {
        BitReader in = new BitReader();
        for (int i = 0; i < 30_000; i++) {
            int entry = prefixTable[in.peek(10)];
            in.skip(entry & 15);
            bytesOut[i] = (byte) (entry >> 4);
        }
        return probe(bytesOut, 30_000) + in.at;
    }

    // A block-sorting compressor's middle stage: finds each byte in a list of recent ones, shifting as it searches.
    static long moveToFront() {
        byte[] recent = new byte[256];
        for (int i = 0; i < recent.length; i++) recent[i] = (byte) i;
        for (int i = 0; i < prose.length; i++) {
            int rank = 0;
            for (byte carried = recent[0]; carried != prose[i]; ) {
                byte next = recent[++rank];
                recent[rank] = carried;
                carried = next;
            }
            recent[0] = prose[i];
            bytesOut[i] = (byte) rank;
        }
        return probe(bytesOut, prose.length);
    }

    static double[][] covariance = new double[64][64];

    static {
        for (int i = 0; i < 4096; i++) covariance[i >> 6][i & 63] = 1.0 / (1 + Math.abs((i >> 6) - (i & 63)));
    }

    // A regression's solver: factors a covariance matrix into a triangle, held as rows of unequal length.
    static long factorCovariance() {
        double[][] lower = new double[covariance.length][];
        double trace = 0;
        for (int i = 0; i < lower.length; i++) {
            lower[i] = new double[i + 1];
            for (int j = 0; j <= i; j++) {
                double rest = covariance[i][j];
                for (int k = 0; k < j; k++) rest -= lower[i][k] * lower[j][k];
                lower[i][j] = i == j ? Math.sqrt(rest) : rest / lower[j][j];
            }
            trace += lower[i][i];
        }
        return Double.doubleToLongBits(trace);
    }

    // A data frame's rolling median: keeps a sorted window of doubles, replacing one value for each row.
    static long rollingMedian() {
        double[] window = Arrays.copyOf(samples, 31);
        Arrays.sort(window);
        double sum = 0;
        for (int i = window.length; i < 6000; i++) {
            int at = Arrays.binarySearch(window, samples[i - window.length]);
            double added = samples[i];
            for (; at > 0 && Double.compare(window[at - 1], added) > 0; at--) window[at] = window[at - 1];
            for (; at < window.length - 1 && window[at + 1] < added; at++) window[at] = window[at + 1];
            window[at] = added;
            sum += window[window.length / 2];
        }
        return Double.doubleToLongBits(sum);
    }

    // A boosted model's prediction: walks each row down trees stored in flat arrays, comparing a float at each node.
    static long walkForest() {
        for (int row = 0; row < 256; row++) {
            float score = 0;
            for (int tree = 0; tree < 32 * 128; tree += 128) {
                int node = 1;
                while (node < 64) {
                    float value = signal[8192 + row * 32 + (noise[tree + node] & 31)];
                    node = Float.isNaN(value) || value < signal[tree + node] ? 2 * node : 2 * node + 1;
                }
                score += signal[tree + node];
            }
            floatsOut[row] = score;
        }
        return probe(floatsOut, 256);
    }

    static float[] momentum = new float[8192], variance = new float[8192];
    static float rate = 0.01f, decay = 0.9f, slowDecay = 0.999f;

    // A network's optimiser: updates two running moments and a weight for each gradient, with a root and a division.
    static long updateWeights() {
        Arrays.fill(momentum, 0);
        Arrays.fill(variance, 0);
        Arrays.fill(floatsOut, 0, momentum.length, 1);
        for (int step = 0; step < 4; step++) {
            for (int i = 0; i < momentum.length; i++) {
                float gradient = signal[step * momentum.length + i];
                momentum[i] = decay * momentum[i] + (1 - decay) * gradient;
                variance[i] = slowDecay * variance[i] + (1 - slowDecay) * gradient * gradient;
                floatsOut[i] -= rate * momentum[i] / ((float) Math.sqrt(variance[i]) + 1e-8f);
            }
        }
        return probe(floatsOut, momentum.length);
    }

    static List<Object> document = new ArrayList<>();

    static {
        for (int i = 0; i < 300; i++) {
            document.add(new TreeMap<>(Map.of("id", (long) numbers[i], "name", words[i], "score", samples[i],
                    "open", i % 3 == 0, "tags", List.of(words[i + 1], (long) i, List.of()))));
        }
    }

    static void pack(Object value, ByteBuffer out) {
        if (value instanceof String text) out.put((byte) 0).put((byte) text.length()).put(text.getBytes());
        else if (value instanceof Long number) out.put((byte) 1).putLong(number);
        else if (value instanceof Double number) out.put((byte) 2).putDouble(number);
        else if (value instanceof Boolean flag) out.put((byte) (flag ? 3 : 4));
        else if (value instanceof Map<?, ?> map) {
            out.put((byte) 5).putShort((short) map.size());
            map.forEach((key, item) -> {
                pack(key, out);
                pack(item, out);
            });
        } else {
            out.put((byte) 6).putShort((short) ((List<?>) value).size());
            for (Object item : (List<?>) value) pack(item, out);
        }
    }

    static Object unpack(ByteBuffer in) {
        int tag = in.get();
        return switch (tag) {
            case 0 -> {
                byte[] text = new byte[in.get()];
                in.get(text);
                yield new String(text);
            }
            case 1 -> in.getLong();
            case 2 -> in.getDouble();
            case 3, 4 -> tag == 3;
            case 5 -> {
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int left = in.getShort(); left > 0; left--) map.put(unpack(in), unpack(in));
                yield map;
            }
            default -> {
                List<Object> list = new ArrayList<>();
                for (int left = in.getShort(); left > 0; left--) list.add(unpack(in));
                yield list;
            }
        };
    }

    // A schemaless binary format: writes nested maps, lists and boxes behind type tags, and builds them again.
    static long packDocuments() {
        ByteBuffer buffer = ByteBuffer.wrap(bytesOut);
        pack(document, buffer);
        return unpack(buffer.flip()).hashCode();
    }

    static XMLOutputFactory writers = XMLOutputFactory.newDefaultFactory();

    // A web service's marshaller: streams elements with namespaces, attributes and escaped text into a writer.
    static long writeXml() throws XMLStreamException {
        StringWriter text = new StringWriter();
        XMLStreamWriter out = writers.createXMLStreamWriter(text);
        out.writeStartElement("o", "orders", "urn:orders");
        out.writeNamespace("o", "urn:orders");
        for (int i = 0; i < 300; i++) {
            out.writeStartElement("urn:orders", "order");
            out.writeAttribute("name", words[i]);
            out.writeCharacters(i % 4 == 0 ? "nuts & <bolts>" : words[i + 1]);
            out.writeEndElement();
        }
        out.writeEndDocument();
        out.close();
        return text.toString().hashCode();
    }

    static byte[][] products = new byte[256][256];

    static {
        for (int i = 0; i < 65536; i++) {
            for (int a = i >> 8, b = i & 255; b != 0; b >>= 1, a = a << 1 ^ (a >> 7) * 0x11d) {
                products[i >> 8][i & 255] ^= (b & 1) * a;
            }
        }
    }

    // An object store's erasure code: accumulates parity shards through a multiplication table of a finite field.
    static long parityShards() {
        int size = noise.length / 8;
        Arrays.fill(bytesOut, 0, 3 * size, (byte) 0);
        for (int parity = 0; parity < 3; parity++) {
            for (int shard = 0; shard < 8; shard++) {
                byte[] times = products[numbers[parity * 8 + shard] & 255];
                for (int i = 0; i < size; i++) bytesOut[parity * size + i] ^= times[noise[shard * size + i] & 255];
            }
        }
        return probe(bytesOut, 3 * size);
    }

    static byte[] secret = Arrays.copyOf(noise, 32);
    static BigInteger basePoint = BigInteger.valueOf(9);

    // A handshake's key exchange: builds two keys through a provider, and agrees on a secret over a Montgomery curve.
    static long agreeKeys() throws GeneralSecurityException {
        KeyFactory keys = KeyFactory.getInstance("XDH");
        KeyAgreement agreement = KeyAgreement.getInstance("XDH");
        agreement.init(keys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, secret)));
        agreement.doPhase(keys.generatePublic(new XECPublicKeySpec(NamedParameterSpec.X25519, basePoint)), true);
        return Arrays.hashCode(agreement.generateSecret());
    }

    // A ledger's hash tree: digests pairs of short nodes with SHA-3, level by level, up to a root.
    static long hashTree() throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance("SHA3-256");
        byte[] nodes = Arrays.copyOf(noise, 256 * 32);
        for (int count = 128; count > 0; count /= 2) {
            for (int i = 0; i < count; i++) {
                digest.update((byte) 1);
                digest.update(nodes, i * 64, 64);
                digest.digest(nodes, i * 32, 32);
            }
        }
        return ByteBuffer.wrap(nodes).getLong();
    }

    static Permissions granted = new Permissions();

    static {
        for (int i = 0; i < 64; i++) granted.add(new PropertyPermission(words[i] + ".*", i % 2 > 0 ? "read" : "write"));
    }

    // A container's authorisation: parses each request's actions, and matches its dotted name against wildcards.
    static long implyPermissions() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            String name = words[numbers[i] & 127] + ".pool." + words[i];
            if (granted.implies(new PropertyPermission(name, i % 5 == 0 ? "read, write" : "read"))) sum += i;
        }
        return sum;
    }

    // A cache segment: reads optimistically under a stamped lock, and on a miss evicts by a sweeping clock hand.
    static long clockCache() {
        StampedLock lock = new StampedLock();
        int[] slotOf = new int[1024], keyAt = new int[256];
        boolean[] touched = new boolean[256];
        Arrays.fill(slotOf, -1);
        long hits = 0;
        for (int i = 0, hand = 0; i < 20_000; i++) {
            int key = 1 + (numbers[i] & numbers[i] >> 10 & 511);
            long stamp = lock.tryOptimisticRead();
            int slot = slotOf[key];
            if (lock.validate(stamp) && slot >= 0) {
                touched[slot] = true;
                hits++;
                continue;
            }
            stamp = lock.tryConvertToWriteLock(stamp);
            try {
                for (; touched[hand]; hand = (hand + 1) % touched.length) touched[hand] = false;
                slotOf[keyAt[hand]] = -1;
                slotOf[keyAt[hand] = key] = hand;
                hand = (hand + 1) % touched.length;
            } finally {
                lock.unlockWrite(stamp);
            }
        }
        return hits;
    }

    static byte[] largestFree = new byte[2048];

    static void mergeUpwards(int node) {
        for (int order = Integer.numberOfLeadingZeros(node) - 20; node > 1; node >>= 1, order++) {
            int own = largestFree[node], buddy = largestFree[node ^ 1];
            largestFree[node >> 1] = (byte) (own == order && buddy == order ? order + 1 : Math.max(own, buddy));
        }
    }

    // A buffer pool's buddy allocator: descends a tree of bytes to a free run of pages, and merges runs on release.
    static long buddyAllocator() {
        for (int node = 1; node < 2048; node++) largestFree[node] = (byte) (Integer.numberOfLeadingZeros(node) - 20);
        int[] held = new int[64];
        long sum = 0;
        for (int i = 0; i < 4000; i++) {
            int owner = numbers[i] & 63, order = 1 + (numbers[i] >> 8 & 3), node = held[owner];
            if (node != 0) {
                largestFree[node] = (byte) (Integer.numberOfLeadingZeros(node) - 20);
                held[owner] = 0;
            } else {
                for (node = 1; node < 2048 >> order; ) node = largestFree[2 * node] >= order ? 2 * node : 2 * node + 1;
                largestFree[node] = 0;
                sum += held[owner] = node;
            }
            mergeUpwards(node);
        }
        return sum;
    }

    static final class Job {
        List<Job> followers = new ArrayList<>();
        int waiting, cost, earliest;
    }

    // A build tool's planner: releases jobs in dependency order, each as a future task run under a semaphore's permit.
    static long scheduleGraph() throws InterruptedException, ExecutionException {
        Job[] jobs = new Job[2000];
        for (int i = 0; i < jobs.length; i++) {
            jobs[i] = new Job();
            jobs[i].cost = noise[i] & 63;
            for (; jobs[i].waiting < Math.min(i, 3); jobs[i].waiting++) {
                jobs[numbers[3 * i + jobs[i].waiting] % i].followers.add(jobs[i]);
            }
        }
        Semaphore permits = new Semaphore(4, true);
        Queue<Job> ready = new LinkedList<>(List.of(jobs[0]));
        long sum = 0;
        while (!ready.isEmpty()) {
            Job job = ready.remove();
            FutureTask<Integer> task = new FutureTask<>(() -> job.earliest + job.cost);
            permits.acquire();
            task.run();
            permits.release();
            for (Job follower : job.followers) {
                follower.earliest = Math.max(follower.earliest, task.get());
                if (--follower.waiting == 0) ready.add(follower);
            }
            sum += task.get();
        }
        return sum;
    }

    record Edit(int reached, Edit earlier) {}

    static List<String> original = Arrays.asList(words), revised = new ArrayList<>();

    static {
        for (int i = 0; i < words.length; i++) {
            if (numbers[i] % 16 != 0) revised.add(new String(words[i].toCharArray()));
            if (numbers[i] % 16 == 1) revised.add("added " + i);
        }
    }

    // A diff tool: extends the furthest path on each diagonal over equal lines, linking the edits that led there.
    static long diffLines() {
        int middle = original.size() + revised.size() + 1;
        Edit[] furthest = new Edit[2 * middle + 1];
        furthest[middle + 1] = new Edit(0, null);
        for (int edits = 0; ; edits++) {
            for (int k = -edits; k <= edits; k += 2) {
                Edit left = furthest[middle + k - 1], above = furthest[middle + k + 1];
                boolean inserts = k == -edits || k != edits && left.reached < above.reached;
                int x = inserts ? above.reached : left.reached + 1;
                while (x < original.size() && x - k < revised.size() && original.get(x).equals(revised.get(x - k))) x++;
                furthest[middle + k] = new Edit(x, inserts ? above : left);
                if (x < original.size() || x - k < revised.size()) continue;
                long sum = 0;
                for (Edit edit = furthest[middle + k]; edit != null; edit = edit.earlier) sum = sum * 31 + edit.reached;
                return sum;
            }
        }
    }

    static String[][] suffixRules = {
        {"ational", "ate"}, {"fully", "ful"}, {"ies", "y"}, {"ness", ""}, {"ing", ""}, {"ed", ""}, {"s", ""}};

    static boolean endsWith(char[] term, int length, String suffix) {
        if (length < suffix.length() + 2) return false;
        for (int i = 1; i <= suffix.length(); i++) {
            if (term[length - i] != suffix.charAt(suffix.length() - i)) return false;
        }
        return true;
    }

    // A text analyser's stemmer: rewrites suffixes in a reused buffer of chars, if enough syllables would remain.
    static long stemWords() {
        char[] term = new char[32];
        long sum = 0;
        for (int i = 0; i < 4096; i++) {
            String word = words[numbers[i] & 1023];
            int length = word.length();
            word.getChars(0, length, term, 0);
            for (String[] rule : suffixRules) {
                if (!endsWith(term, length, rule[0])) continue;
                int stem = length - rule[0].length(), vowels = 0;
                for (int k = 0; k < stem; k++) {
                    switch (term[k]) {
                        case 'a', 'e', 'i', 'o', 'u' -> vowels++;
                        default -> { }
                    }
                }
                if (vowels < 2) break;
                rule[1].getChars(0, rule[1].length(), term, stem);
                length = stem + rule[1].length();
            }
            sum = sum * 31 + length + term[length - 1];
        }
        return sum;
    }

    static String[] domains = new String[40];

    static {
        Arrays.setAll(domains, i -> words[i].replace('u', '\u00fc').replace('e', '\u00e9') + "\u00e5.example");
    }

    // An address validator: converts international domain names to their ASCII form and back, with no look-up.
    static long encodeDomains() {
        long sum = 0;
        for (String domain : domains) {
            String ascii = IDN.toASCII(domain, IDN.USE_STD3_ASCII_RULES);
            sum = sum * 31 + ascii.hashCode() + IDN.toUnicode(ascii).hashCode();
        }
        return sum;
    }

    static String table = "";

    static {
        for (int i = 0; i < 40; i++) table += words[i] + " " + numbers[i] + " " + i + "." + (noise[i] & 63) + "\n";
    }

    // A data set's loader: reads rows of words, integers and decimals with a scanner, testing each token's type first.
    static long scanTable() {
        long sum = 0;
        try (Scanner in = new Scanner(table).useLocale(Locale.ROOT)) {
            while (in.hasNext()) {
                if (in.hasNextInt()) sum += in.nextInt();
                else if (in.hasNextDouble()) sum += (long) (in.nextDouble() * 100);
                else sum += in.next().length();
            }
        }
        return sum;
    }

    static int lineWidth = 60;

    // A typesetter's line breaker: picks the breaks that leave the least squared slack, then fills the lines.
    static long breakParagraph() {
        long[] cost = new long[words.length + 1];
        int[] next = new int[words.length];
        for (int first = words.length - 1; first >= 0; first--) {
            cost[first] = Long.MAX_VALUE;
            for (int last = first, slack = lineWidth + 1; last < words.length; last++) {
                if ((slack -= words[last].length() + 1) < 0) break;
                long total = (long) slack * slack + cost[last + 1];
                if (total >= cost[first]) continue;
                cost[first] = total;
                next[first] = last + 1;
            }
        }
        StringBuilder page = new StringBuilder();
        for (int first = 0; first < words.length; first = next[first]) {
            page.append(String.join(" ", original.subList(first, next[first]))).append('\n');
        }
        return cost[0] + page.toString().indent(4).stripIndent().hashCode();
    }

    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "expandDictionary", Analytics::expandDictionary);
        Kernels.measure(args, "splitBytePlanes", Analytics::splitBytePlanes);
        Kernels.measure(args, "scanCodebooks", Analytics::scanCodebooks);
        Kernels.measure(args, "minHashes", Analytics::minHashes);
        Kernels.measure(args, "cosineBlocks", Analytics::cosineBlocks);
        Kernels.measure(args, "unfilterScanlines", Analytics::unfilterScanlines);
        Kernels.measure(args, "rotateImage", Analytics::rotateImage);
        Kernels.measure(args, "ditherImage", Analytics::ditherImage);
        Kernels.measure(args, "filterCascade", Analytics::filterCascade);
        Kernels.measure(args, "predictSamples", Analytics::predictSamples);
        Kernels.measure(args, "decodePrefixCodes", Analytics::decodePrefixCodes);
        Kernels.measure(args, "moveToFront", Analytics::moveToFront);
        Kernels.measure(args, "factorCovariance", Analytics::factorCovariance);
        Kernels.measure(args, "rollingMedian", Analytics::rollingMedian);
        Kernels.measure(args, "walkForest", Analytics::walkForest);
        Kernels.measure(args, "updateWeights", Analytics::updateWeights);
        Kernels.measure(args, "packDocuments", Analytics::packDocuments);
        Kernels.measure(args, "writeXml", Analytics::writeXml);
        Kernels.measure(args, "parityShards", Analytics::parityShards);
        Kernels.measure(args, "agreeKeys", Analytics::agreeKeys);
        Kernels.measure(args, "hashTree", Analytics::hashTree);
        Kernels.measure(args, "implyPermissions", Analytics::implyPermissions);
        Kernels.measure(args, "clockCache", Analytics::clockCache);
        Kernels.measure(args, "buddyAllocator", Analytics::buddyAllocator);
        Kernels.measure(args, "scheduleGraph", Analytics::scheduleGraph);
        Kernels.measure(args, "diffLines", Analytics::diffLines);
        Kernels.measure(args, "stemWords", Analytics::stemWords);
        Kernels.measure(args, "encodeDomains", Analytics::encodeDomains);
        Kernels.measure(args, "scanTable", Analytics::scanTable);
        Kernels.measure(args, "breakParagraph", Analytics::breakParagraph);
    }
}
