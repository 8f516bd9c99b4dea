// The hot paths of caches, loggers, search, storage and language run-times, mostly through the class library.
// sources: harness/Kernels.java
// timeout: 300
import java.io.*;
import java.lang.ref.*;
import java.math.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.charset.*;
import java.nio.file.*;
import java.text.*;
import java.time.*;
import java.time.format.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.stream.*;

public class Utilities {
    static String[] words = new String[512], foreign = new String[512];
    static byte[][] keys = new byte[512][];
    static int[] numbers = new Random(1).ints(2048, 0, 1 << 24).toArray();
    static Path file;
    static Object kept;

    static {
        Random random = new Random(2);
        for (int i = 0; i < words.length; i++) {
            words[i] = Long.toString(random.nextLong() >>> random.nextInt(40), 36);
            foreign[i] = "\u041f\u0440\u0438\u0432\u0435\u0442 " + words[i] + " caf\u00e9";
            keys[i] = ("tenant/0042/orders/" + words[i]).getBytes();
        }
        try {
            file = Files.write(Files.createTempFile("kernel", ".bin"), String.join("\n", foreign).getBytes(StandardCharsets.UTF_8));
            file.toFile().deleteOnExit();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static long shortCharCopies() {
        char[] buffer = new char[64];
        long sum = 0;
        for (String word : words) {
            word.getChars(0, word.length(), buffer, 3);
            sum += new String(buffer, 3, word.length()).length() + word.toCharArray()[0];
        }
        return sum;
    }

    static long joinAndPad() {
        long sum = 0;
        for (int i = 0; i < 500; i++) sum += (" ".repeat(i & 15) + String.join(", ", words[i], words[i + 1], words[i + 2])).trim().length();
        return sum;
    }

    static long foldForeignText() {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += Normalizer.normalize(foreign[i].toUpperCase(Locale.ROOT), Normalizer.Form.NFD).length();
        return sum;
    }

    static long classifyCodePoints() {
        long sum = 0;
        for (String text : foreign) sum += text.codePoints().filter(Character::isLetter).count();
        return sum;
    }

    static Collator collator = Collator.getInstance(Locale.ENGLISH);

    static long collate() {
        long sum = 0;
        for (int i = 0; i < 200; i++) sum += collator.compare(words[i], words[i + 1]) + foreign[i].compareToIgnoreCase(foreign[i + 1]);
        return sum;
    }

    static long editInPlace() {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 300; i++) text.insert(text.length() / 2, words[i]).deleteCharAt(i).replace(0, 1, "ab");
        return text.reverse().indexOf("ba");
    }

    static long fillTemplates() {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += MessageFormat.format("{0} has {1}", words[i], words[i + 1]).replace("has", "holds").length();
        return sum;
    }

    static long compareKeys() {
        long sum = 0;
        for (int i = 1; i < keys.length; i++) {
            sum += Integer.signum(Arrays.compareUnsigned(keys[i - 1], keys[i])) + Arrays.mismatch(keys[i - 1], keys[i]);
            sum += ByteBuffer.wrap(keys[i]).compareTo(ByteBuffer.wrap(keys[0])) + Arrays.hashCode(keys[i]);
        }
        return sum;
    }

    static long sortStrings() {
        String[] copy = words.clone();
        Arrays.sort(copy);
        return copy[99].hashCode();
    }

    static long shiftLists() {
        List<String> list = new ArrayList<>(Arrays.asList(words));
        for (int i = 0; i < 300; i++) list.add(i, list.remove(list.size() - 1 - i));
        Collections.reverse(list);
        list.removeIf(word -> word.length() < 7);
        return list.size();
    }

    static long copyOnWrite() {
        List<String> listeners = new CopyOnWriteArrayList<>();
        for (int i = 0; i < 300; i++) listeners.add(words[i]);
        while (listeners.size() > 200) listeners.remove(0);
        return listeners.size();
    }

    static long immutableCopies() {
        long sum = 0;
        for (int i = 0; i < 300; i++) {
            Map<String, List<String>> map = Map.of(words[i], List.of(words[i + 1], words[i + 2], words[i + 3]), "id", List.of());
            sum += Set.copyOf(map.get(words[i])).size() + new HashMap<>(map).size();
        }
        return sum;
    }

    static long countWords() {
        return Arrays.stream(words).map(word -> word.substring(0, 2)).sorted().distinct().collect(Collectors.joining("|")).length();
    }

    static long weakEntries() {
        ReferenceQueue<String> queue = new ReferenceQueue<>();
        long sum = 0;
        for (String word : words) {
            WeakReference<String> entry = new WeakReference<>(word, queue);
            sum += entry.get().length() + (queue.poll() == null ? 1 : 0);
            entry.clear();
        }
        return sum;
    }

    static long stripedCounters() {
        ConcurrentHashMap<String, LongAdder> counters = new ConcurrentHashMap<>();
        AtomicLongArray buckets = new AtomicLongArray(16);
        for (int i = 0; i < 2000; i++) {
            counters.computeIfAbsent(words[i & 31], word -> new LongAdder()).increment();
            buckets.addAndGet(ThreadLocalRandom.current().nextInt(16), 1);
        }
        return counters.get(words[0]).sum();
    }

    static long delayedTasks() {
        PriorityBlockingQueue<Integer> due = new PriorityBlockingQueue<>();
        LinkedBlockingQueue<Integer> ready = new LinkedBlockingQueue<>();
        for (int i = 0; i < 500; i++) due.offer(numbers[i]);
        due.drainTo(ready);
        long sum = 0;
        for (Integer next; (next = ready.poll()) != null; ) sum = sum * 3 + next;
        return sum;
    }

    static ZoneId zone = ZoneId.of("Europe/Berlin");

    static long parseTimestamps() {
        long sum = 0;
        for (int i = 0; i < 50; i++) {
            String text = DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(Instant.ofEpochSecond(numbers[i] * 99L).atZone(zone));
            sum += OffsetDateTime.parse(text).plusMonths(i).getDayOfYear();
        }
        return sum;
    }

    static long calendarFields() {
        Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone("Europe/Berlin"), Locale.ROOT);
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            calendar.setTimeInMillis(numbers[i] * 99_000L);
            calendar.add(Calendar.MONTH, 1);
            sum += calendar.get(Calendar.DAY_OF_YEAR);
        }
        return sum;
    }

    static long bigNumbers() {
        BigInteger product = BigInteger.ONE;
        for (int i = 0; i < 100; i++) product = product.multiply(BigInteger.valueOf(numbers[i])).add(BigInteger.TEN);
        return new BigInteger(product.toString()).gcd(product.shiftRight(700)).bitLength();
    }

    static long signTokens() throws Exception {
        javax.crypto.Mac mac = javax.crypto.Mac.getInstance("HmacSHA256");
        mac.init(new javax.crypto.spec.SecretKeySpec(keys[0], "HmacSHA256"));
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += Base64.getUrlEncoder().withoutPadding().encodeToString(mac.doFinal(keys[i])).charAt(0);
        return sum;
    }

    static long readPages() throws IOException {
        long sum = 0;
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer page = ByteBuffer.allocate(256);
            for (int i = 0; i < 50; i++) sum += channel.read(page.clear(), i * 100) + page.get(0);
        }
        return sum;
    }

    static long inspectFiles() throws IOException {
        long sum = 0;
        for (int i = 0; i < 20; i++) sum += Files.size(file) + file.toFile().length() + (Files.isDirectory(file) ? 1 : 0);
        return sum;
    }

    static long decodeLines() throws IOException {
        try (Stream<String> lines = Files.lines(file)) {
            return lines.mapToInt(String::length).sum();
        }
    }

    static long printLines() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        PrintStream out = new PrintStream(bytes, false, StandardCharsets.UTF_8);
        for (String word : words) out.println(word);
        return bytes.size();
    }

    static long copyThroughBuffers() throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        byte[] from = new byte[8192], to = new byte[8192];
        for (int i = 0; i < 16; i++) {
            from[i] = 1;
            System.arraycopy(from, 0, to, 0, from.length);
            out.write(to);
        }
        return out.size();
    }

    static Number add(Number left, Number right) {
        if (left instanceof Double || right instanceof Double) return left.doubleValue() + right.doubleValue();
        if (left instanceof Long || right instanceof Long) return left.longValue() + right.longValue();
        return left.intValue() + right.intValue();
    }

    static long dynamicArithmetic() {
        Object[] stack = new Number[8];
        long sum = 0;
        for (int i = 0; i < 2000; i++) {
            stack[i & 3] = i % 3 == 0 ? (Object) (i * 0.5) : i % 3 == 1 ? (Object) (long) i : (Object) i;
            stack[4 + (i & 3)] = add((Number) stack[i & 3], numbers[i]);
            sum += ((Number) stack[4 + (i & 3)]).longValue();
        }
        return sum;
    }

    record Cell(int head, Cell tail) {}

    static Cell mapped(Cell list) { return list == null ? null : new Cell(list.head + 1, mapped(list.tail)); }

    static long deepRecursion() {
        Cell list = null;
        for (int i = 0; i < 1000; i++) list = new Cell(i, list);
        return mapped(mapped(list)).head;
    }

    static int log(String pattern, Object... arguments) {
        if (pattern.length() < 13) return arguments.length;
        kept = arguments;
        return 0;
    }

    static long disabledLogging() {
        long sum = 0;
        for (int i = 0; i < 2000; i++) sum += log(words[i & 511], numbers[i], i * 0.5, words[0]);
        return sum;
    }

    enum Level { TRACE, DEBUG, INFO, WARN, ERROR }

    static long enumsByName() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            for (Level level : Level.values()) if (level.ordinal() == i % 5) sum += Level.valueOf(level.name()).compareTo(Level.INFO) + 3;
        }
        return sum;
    }

    static long transposeRows() {
        Object[][] columns = new Object[16][32];
        for (int round = 0; round < 8; round++) for (int i = 0; i < 512; i++) columns[i & 15][i >> 4] = words[i];
        return Arrays.deepHashCode(columns);
    }

    /** Arguments, if any, name the kernels to run. */
    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "shortCharCopies", Utilities::shortCharCopies);
        Kernels.measure(args, "joinAndPad", Utilities::joinAndPad);
        Kernels.measure(args, "foldForeignText", Utilities::foldForeignText);
        Kernels.measure(args, "classifyCodePoints", Utilities::classifyCodePoints);
        Kernels.measure(args, "collate", Utilities::collate);
        Kernels.measure(args, "editInPlace", Utilities::editInPlace);
        Kernels.measure(args, "fillTemplates", Utilities::fillTemplates);
        Kernels.measure(args, "compareKeys", Utilities::compareKeys);
        Kernels.measure(args, "sortStrings", Utilities::sortStrings);
        Kernels.measure(args, "shiftLists", Utilities::shiftLists);
        Kernels.measure(args, "copyOnWrite", Utilities::copyOnWrite);
        Kernels.measure(args, "immutableCopies", Utilities::immutableCopies);
        Kernels.measure(args, "countWords", Utilities::countWords);
        Kernels.measure(args, "weakEntries", Utilities::weakEntries);
        Kernels.measure(args, "stripedCounters", Utilities::stripedCounters);
        Kernels.measure(args, "delayedTasks", Utilities::delayedTasks);
        Kernels.measure(args, "parseTimestamps", Utilities::parseTimestamps);
        Kernels.measure(args, "calendarFields", Utilities::calendarFields);
        Kernels.measure(args, "bigNumbers", Utilities::bigNumbers);
        Kernels.measure(args, "signTokens", Utilities::signTokens);
        Kernels.measure(args, "readPages", Utilities::readPages);
        Kernels.measure(args, "inspectFiles", Utilities::inspectFiles);
        Kernels.measure(args, "decodeLines", Utilities::decodeLines);
        Kernels.measure(args, "printLines", Utilities::printLines);
        Kernels.measure(args, "copyThroughBuffers", Utilities::copyThroughBuffers);
        Kernels.measure(args, "dynamicArithmetic", Utilities::dynamicArithmetic);
        Kernels.measure(args, "deepRecursion", Utilities::deepRecursion);
        Kernels.measure(args, "disabledLogging", Utilities::disabledLogging);
        Kernels.measure(args, "enumsByName", Utilities::enumsByName);
        Kernels.measure(args, "transposeRows", Utilities::transposeRows);
    }
}
