// The hot paths of network stacks, mappers, containers, indexes, drivers and other languages' libraries.
// sources: harness/Kernels.java
// timeout: 300
import java.io.*;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.nio.*;
import java.nio.channels.*;
import java.nio.file.*;
import java.text.*;
import java.time.*;
import java.time.temporal.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;
import java.util.regex.*;
import java.util.zip.*;
import javax.xml.parsers.*;
import org.w3c.dom.Document;
import org.w3c.dom.Element;
import org.w3c.dom.Node;

public class Toolkits {
    static int[] numbers = new Random(1).ints(1 << 15, 0, 1 << 24).toArray();
    static String[] words = new String[1024], routes = new String[1024];
    static byte[] prose;
    static Path archive;

    static {
        Random random = new Random(2);
        for (int i = 0; i < words.length; i++) {
            words[i] = Long.toString(random.nextLong() >>> 1 + random.nextInt(36), 36);
            routes[i] = "/api/v" + i % 3 + (i % 5 < 2 ? "/orders/" : "/users/") + words[i] + "/items/" + i + ".json";
        }
        prose = String.join(" ", routes).getBytes();
        try {
            archive = Files.createTempFile("kernel", ".zip");
            archive.toFile().deleteOnExit();
            try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(archive)))) {
                for (String route : routes) {
                    out.putNextEntry(new ZipEntry(route.substring(1)));
                    out.write(route.getBytes());
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static long[] sketch = new long[1024];

    // A cache's admission filter: saturating four-bit counters packed into longs, halved now and then.
    static long frequencySketch() {
        Arrays.fill(sketch, 0);
        long sum = 0;
        for (int i = 0; i < 80_000; i++) {
            int number = numbers[i & 32767], hash = number & number >> 12 & 4095, least = 15;
            for (int row = 0; row < 4; row++) {
                hash = Integer.rotateLeft(hash * 0x9e3779b1 + row, 13);
                int slot = hash >>> 22, shift = (hash & 15) << 2, count = (int) (sketch[slot] >>> shift) & 15;
                if (count < 15) sketch[slot] += 1L << shift;
                least = Math.min(least, count);
            }
            if (i % 4096 == 4095) {
                for (int k = 0; k < sketch.length; k++) sketch[k] = sketch[k] >>> 1 & 0x7777777777777777L;
            }
            sum += least;
        }
        return sum;
    }

    static final class Timeout {
        Timeout before = this, after = this;
        int rounds;

        void unlink() {
            before.after = after;
            after.before = before;
        }
    }

    // An event loop's timeouts: schedules, cancels and expires nodes in a wheel of doubly linked rings.
    static long timerWheel() {
        Timeout[] wheel = new Timeout[256];
        Arrays.setAll(wheel, i -> new Timeout());
        for (int number : numbers) {
            Timeout head = wheel[number & 255], added = new Timeout();
            added.rounds = number >> 8 & 3;
            added.before = head.before;
            added.after = head;
            head.before = head.before.after = added;
            if (number % 3 == 0) head.after.unlink();
        }
        long sum = 0;
        for (int tick = 0; tick < 1024; tick++) {
            for (Timeout head = wheel[tick & 255], next = head.after; next != head; next = next.after) {
                if (next.rounds-- > 0) continue;
                next.unlink();
                sum += tick;
            }
        }
        return sum;
    }

    // A compressor's entropy stage: an adaptive binary arithmetic coder, with one unpredictable branch for each bit.
    static long arithmeticCoder() {
        short[] odds = new short[256];
        Arrays.fill(odds, (short) 2048);
        long sum = 0;
        for (int i = 0, low = 0, high = -1; i < 16_000; i++) {
            for (int context = 1, shift = 7; shift >= 0; shift--) {
                int bit = prose[i] >> shift & 1, middle = low + (high - low >>> 12) * odds[context];
                if (bit == 1) high = middle;
                else low = middle + 1;
                odds[context] += bit == 1 ? 4096 - odds[context] >> 5 : -(odds[context] >> 5);
                context += context + bit;
                for (; (low ^ high) >>> 24 == 0; low <<= 8, high = high << 8 | 255) sum = sum * 31 + (low >>> 24);
            }
        }
        return sum;
    }

    static final class Message {
        String name;
        long id;
        List<Message> parts = List.of();
        int present, size = -1;

        Message with(Consumer<Message> change) {
            Message copy = new Message();
            copy.name = name;
            copy.id = id;
            copy.parts = parts;
            change.accept(copy);
            copy.present = (copy.name != null ? 1 : 0) | (copy.id != 0 ? 2 : 0);
            return copy;
        }

        int size() {
            if (size >= 0) return size;
            int total = (present & 1) != 0 ? 2 + name.length() : 0;
            if ((present & 2) != 0) total += 1 + (70 - Long.numberOfLeadingZeros(id)) / 7;
            for (Message part : parts) total += (part.size() < 128 ? 2 : 3) + part.size();
            return size = total;
        }
    }

    static Message message(int seed, int depth) {
        Message built = new Message().with(m -> m.id = numbers[seed]).with(m -> m.name = words[seed & 1023]);
        if (depth == 0) return built;
        List<Message> parts = new ArrayList<>();
        for (int i = 0; i < 3; i++) parts.add(message(seed * 3 + i & 32767, depth - 1));
        return built.with(m -> m.parts = Collections.unmodifiableList(parts));
    }

    // Generated message classes: builds nested immutable messages, then works out their memoised sizes on the wire.
    static long sizeMessages() {
        long sum = 0;
        for (int i = 0; i < 300; i++) sum += message(i, 3).size();
        return sum;
    }

    static int[][] runs = new int[16][];

    static {
        Arrays.setAll(runs, i -> Arrays.stream(numbers, i * 1024, i * 1024 + 1024).sorted().toArray());
    }

    static PrimitiveIterator.OfInt merged(int from, int to) {
        if (to - from == 1) return Spliterators.iterator(Arrays.spliterator(runs[from]));
        PrimitiveIterator.OfInt left = merged(from, (from + to) / 2), right = merged((from + to) / 2, to);
        return new PrimitiveIterator.OfInt() {
            int a = pull(left), b = pull(right);

            int pull(PrimitiveIterator.OfInt source) { return source.hasNext() ? source.nextInt() : Integer.MAX_VALUE; }

            public boolean hasNext() { return Math.min(a, b) != Integer.MAX_VALUE; }

            public int nextInt() {
                int least = Math.min(a, b);
                if (a <= b) a = pull(left);
                else b = pull(right);
                return least;
            }
        };
    }

    // A store's compaction: merges sixteen sorted runs through a tree of primitive iterators.
    static long mergeRuns() {
        long sum = 0;
        for (PrimitiveIterator.OfInt all = merged(0, runs.length); all.hasNext(); ) sum = sum * 3 + all.nextInt();
        return sum;
    }

    static final class Trie {
        char[] labels = {};
        Trie[] children = {};
        int count;

        Trie child(char label) {
            for (int i = 0; i < labels.length; i++) if (labels[i] == label) return children[i];
            labels = Arrays.copyOf(labels, labels.length + 1);
            children = Arrays.copyOf(children, labels.length);
            labels[labels.length - 1] = label;
            return children[labels.length - 1] = new Trie();
        }
    }

    // A term dictionary: inserts keys into a trie whose nodes grow by one arc at a time.
    static long buildTrie() {
        Trie root = new Trie();
        long sum = 0;
        for (String route : routes) {
            Trie node = root;
            for (int i = 0; i < route.length(); i++) sum += (node = node.child(route.charAt(i))).count++;
        }
        return sum;
    }

    static float[] lengthNorms = new float[256];

    static {
        for (int i = 0; i < 256; i++) lengthNorms[i] = 1.2f * (0.25f + 0.75f * i / 90);
    }

    // A search engine's collector: scores documents in floats, and keeps the best in a heap of packed longs.
    static long scoreTopHits() {
        long[] heap = new long[128];
        for (int term = 1; term <= 6; term++) {
            float weight = (float) Math.log(1 + term * 40.5);
            for (int doc = 0; doc < numbers.length; doc++) {
                float frequency = 1 + (numbers[doc] >> term & 15);
                float score = weight * frequency / (frequency + lengthNorms[prose[doc] & 255]);
                long hit = (long) Float.floatToIntBits(score) << 32 | doc;
                if (hit <= heap[1]) continue;
                int at = 1;
                for (int child; (child = 2 * at) < heap.length; at = child) {
                    if (heap[child + 1] < heap[child]) child++;
                    if (heap[child] >= hit) break;
                    heap[at] = heap[child];
                }
                heap[at] = hit;
            }
        }
        return Arrays.stream(heap).sum();
    }

    // A spatial index: turns coordinates into positions on a space-filling curve, with swaps and reflections.
    static long hilbertKeys() {
        long sum = 0;
        for (int i = 0; i < 10_000; i++) {
            int x = numbers[i] & 4095, y = numbers[i] >> 12;
            long key = 0;
            for (int side = 2048; side > 0; side >>= 1) {
                boolean right = (x & side) != 0, up = (y & side) != 0;
                key = key << 2 | (right ? 3 : 0) ^ (up ? 1 : 0);
                if (up) continue;
                int oldX = x;
                x = right ? ~y : y;
                y = right ? ~oldX : oldX;
            }
            sum += Long.reverse(key) >>> 40;
        }
        return sum;
    }

    record Cell(int row, int column) implements Comparable<Cell> {
        public int hashCode() { return (row ^ column) & 15; }

        public int compareTo(Cell other) { return row != other.row ? row - other.row : column - other.column; }
    }

    // Composite keys with a poor hash: the map's buckets turn into trees, which ask whether the keys are comparable.
    static long collidingKeys() {
        Map<Cell, Integer> cells = new HashMap<>();
        for (int i = 0; i < 4000; i++) cells.merge(new Cell(numbers[i] & 31, numbers[i] >> 8 & 31), 1, Integer::sum);
        cells.values().removeIf(count -> count < 4);
        return cells.size();
    }

    // A set of ranges: coalesces each new range with its neighbours through views of a navigable map.
    static long coalesceRanges() {
        NavigableMap<Long, Long> ranges = new TreeMap<>();
        for (int i = 0; i < 1500; i++) {
            long from = numbers[i], to = from + (numbers[i + 1] & 16383);
            Map.Entry<Long, Long> lower = ranges.headMap(from, true).descendingMap().firstEntry();
            if (lower != null && lower.getValue() >= from) from = lower.getKey();
            Map<Long, Long> covered = ranges.subMap(from, true, to, true);
            for (long end : covered.values()) to = Math.max(to, end);
            covered.clear();
            ranges.put(from, to);
        }
        return ranges.size() + ranges.lastKey();
    }

    static boolean glob(String pattern, int p, String text, int t) {
        for (; p < pattern.length(); p++, t++) {
            if (pattern.charAt(p) == '*') {
                boolean deep = pattern.startsWith("**", p);
                for (; !glob(pattern, p + (deep ? 2 : 1), text, t); t++) {
                    if (t == text.length() || !deep && text.charAt(t) == '/') return false;
                }
                return true;
            }
            if (t == text.length() || pattern.charAt(p) != text.charAt(t)) return false;
        }
        return t == text.length();
    }

    static String[] globs = {"/api/*/users/**", "/**/items/*7.json", "/static/**", "/**/*.html", "/*/v1/*/*a*/**"};

    // A web framework's router: matches paths against wildcard patterns by backtracking.
    static long matchRoutes() {
        long sum = 0;
        for (String route : routes) for (String pattern : globs) sum = sum * 3 + (glob(pattern, 0, route, 0) ? 1 : 0);
        return sum;
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Column {
        String name();

        int length() default 255;

        String[] groups() default {"read", "write"};
    }

    interface Repository<K, V> {}

    static class Store<V> implements Repository<Long, Map<String, List<? extends V>>> {}

    static class Orders extends Store<Number> {
        @Column(name = "id") Map<String, List<Long>> id;
        @Column(name = "note", length = 40) Optional<? super String> note;
        @Column(name = "lines", groups = "audit") List<Set<Integer>[]> lines;
    }

    static Field[] columns = Orders.class.getDeclaredFields();

    // A validator: finds annotations, reads their members, and compares and hashes them.
    static long readAnnotations() {
        long sum = 0;
        for (int i = 0; i < 1500; i++) {
            Column column = columns[i % 3].getAnnotation(Column.class);
            sum += column.name().length() + column.length() + column.groups().length + column.hashCode();
            sum += column.equals(columns[i / 3 % 3].getAnnotation(Column.class)) ? 1 : 0;
        }
        return sum;
    }

    static long weigh(Type type, Map<Type, Type> bindings) {
        if (type instanceof ParameterizedType generic) {
            Type[] arguments = generic.getActualTypeArguments();
            Type[] variables = ((Class<?>) generic.getRawType()).getTypeParameters();
            long sum = 0;
            for (int i = 0; i < arguments.length; i++) {
                sum += weigh(arguments[i], bindings);
                bindings.put(variables[i], arguments[i]);
            }
            return sum;
        }
        if (type instanceof WildcardType wildcard) return 2 + weigh(wildcard.getUpperBounds()[0], bindings);
        if (type instanceof GenericArrayType array) return 3 + weigh(array.getGenericComponentType(), bindings);
        return bindings.getOrDefault(type, type).getTypeName().length();
    }

    // Dependency injection: walks generic types and binds their variables.
    static long resolveGenerics() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            Map<Type, Type> bindings = new HashMap<>();
            sum += weigh(Orders.class.getGenericSuperclass(), bindings);
            sum += weigh(Store.class.getGenericInterfaces()[0], bindings);
            sum += weigh(columns[i % 3].getGenericType(), bindings);
        }
        return sum;
    }

    static String settings;

    static {
        StringBuilder text = new StringBuilder("base = /srv\n");
        for (int i = 0; i < 1000; i++) {
            text.append("# Route ").append(i).append("\napp.").append(words[i]).append(" : ${base}\\\n    ");
            text.append(routes[i]).append("\\u00e9\n");
        }
        settings = text.toString();
    }

    // Configuration: parses properties with escapes and continued lines, and expands their placeholders.
    static long loadSettings() throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(settings));
        long sum = 0;
        for (String name : properties.stringPropertyNames()) {
            String value = properties.getProperty(name);
            int open = value.indexOf("${"), close = value.indexOf('}');
            if (open < 0) continue;
            sum += properties.getProperty(value.substring(open + 2, close)).concat(value.substring(close + 1)).length();
        }
        return sum;
    }

    static String[] languageTags = {"en-GB", "de-CH-1996", "zh-Hant-TW", "sr-Latn-RS", "th-TH-u-nu-thai", "pt-BR"};

    // Content negotiation: parses weighted language ranges and tags, and picks the best match.
    static long negotiateLocales() {
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            Locale wanted = Locale.forLanguageTag(languageTags[i % 6]);
            var ranges = Locale.LanguageRange.parse(wanted.toLanguageTag() + ",fr;q=0.8,en;q=0.5");
            sum += Locale.lookupTag(ranges, List.of("en", "de", "zh-Hant", "pt")).hashCode();
        }
        return sum;
    }

    static final class Actor implements Runnable {
        static final AtomicIntegerFieldUpdater<Actor> SCHEDULED =
                AtomicIntegerFieldUpdater.newUpdater(Actor.class, "scheduled");
        final Queue<Object> mailbox = new LinkedTransferQueue<>();
        volatile int scheduled;
        Executor dispatcher;
        Actor[] peers;
        long total;

        void tell(Object message) {
            mailbox.add(message);
            if (SCHEDULED.compareAndSet(this, 0, 1)) dispatcher.execute(this);
        }

        public void run() {
            for (Object message; (message = mailbox.poll()) != null; ) {
                if (message instanceof String text) total += text.length();
                else if (message instanceof Integer hops && hops > 0) {
                    peers[numbers[hops] & 15].tell(hops - 1);
                    peers[hops & 15].tell(words[hops & 1023]);
                }
            }
            SCHEDULED.lazySet(this, 0);
        }
    }

    // Actors on one thread: each message goes through a mailbox, a scheduling flag and a dispatcher.
    static long actorMailboxes() {
        Deque<Runnable> ready = new ArrayDeque<>();
        Actor[] actors = new Actor[16];
        for (int i = 0; i < actors.length; i++) {
            actors[i] = new Actor();
            actors[i].dispatcher = ready::add;
            actors[i].peers = actors;
        }
        for (Actor actor : actors) actor.tell(400);
        for (Runnable next; (next = ready.poll()) != null; ) next.run();
        return Arrays.stream(actors).mapToLong(actor -> actor.total).sum();
    }

    static final class Frame {
        static final Object SUSPENDED = new Object();
        static Frame waiting;
        final Frame caller;
        final int depth;
        int label, step;
        long total;

        Frame(Frame caller, int depth) {
            this.caller = caller;
            this.depth = depth;
        }

        Object resume(Object result) {
            while (true) {
                switch (label) {
                    case 0 -> {
                        if (step++ == 3) return total;
                        label = 1;
                        if (depth == 0) waiting = this;
                        result = depth == 0 ? SUSPENDED : new Frame(this, depth - 1).resume(null);
                        if (result == SUSPENDED) return SUSPENDED;
                    }
                    case 1 -> {
                        total += ((Number) result).longValue();
                        label = 0;
                    }
                    default -> throw new IllegalStateException();
                }
            }
        }
    }

    // Compiled coroutines: state machines that suspend by returning a marker, and resume with boxed results.
    static long resumeCoroutines() {
        Object result = new Frame(null, 9).resume(null);
        for (int i = 0; result == Frame.SUSPENDED; i++) {
            result = numbers[i & 32767];
            for (Frame frame = Frame.waiting; frame != null && result != Frame.SUSPENDED; frame = frame.caller) {
                result = frame.resume(result);
            }
        }
        return (Long) result;
    }

    static final class Lazy<T> {
        final T head;
        Supplier<Lazy<T>> thunk;
        Lazy<T> tail;
        volatile boolean forced;

        Lazy(T head, Supplier<Lazy<T>> thunk) {
            this.head = head;
            this.thunk = thunk;
        }

        Lazy<T> tail() {
            if (!forced) {
                synchronized (this) {
                    if (!forced) tail = thunk.get();
                    thunk = null;
                    forced = true;
                }
            }
            return tail;
        }

        <R> Lazy<R> map(Function<T, R> function) {
            return new Lazy<>(function.apply(head), () -> tail().map(function));
        }

        Lazy<T> filter(Predicate<T> test) {
            if (!test.test(head)) return tail().filter(test);
            return new Lazy<>(head, () -> tail().filter(test));
        }

        static Lazy<Integer> from(int i) { return new Lazy<>(i, () -> from(i + 1)); }
    }

    // A functional language's lazy lists: each cell is forced once, under its own monitor.
    static long lazyLists() {
        Lazy<String> list = Lazy.from(0).map(i -> numbers[i]).filter(n -> n % 3 != 0).map(n -> words[n & 1023]);
        long sum = 0;
        for (int i = 0; i < 5000; i++, list = list.tail()) sum += list.head.length();
        return sum;
    }

    static final class Tally extends RecursiveTask<Long> {
        final int from, to;

        Tally(int from, int to) {
            this.from = from;
            this.to = to;
        }

        protected Long compute() {
            if (to - from == 2) return (long) numbers[from] + numbers[from + 1];
            ForkJoinTask<Long> left = new Tally(from, (from + to) / 2).fork();
            return new Tally((from + to) / 2, to).compute() + left.join();
        }
    }

    static ForkJoinPool pool = new ForkJoinPool(1);

    // A work-stealing scheduler with one worker: forks and joins tiny tasks.
    static long forkAndJoin() throws InterruptedException {
        BlockingQueue<Long> answer = new ArrayBlockingQueue<>(1);
        pool.execute(() -> answer.add(new Tally(0, numbers.length).invoke()));
        return answer.take();
    }

    // An event loop's system calls: a gathering write to a pipe, a selection, and a scattering read.
    static long selectOnPipe() throws IOException {
        Pipe pipe = Pipe.open();
        long sum = 0;
        try (Selector selector = Selector.open(); var sink = pipe.sink(); var source = pipe.source()) {
            source.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            ByteBuffer[] parts = {ByteBuffer.allocate(8), ByteBuffer.allocate(56)};
            for (int i = 0; i < 200; i++) {
                sink.write(new ByteBuffer[] {ByteBuffer.wrap(prose, i, 8), ByteBuffer.wrap(prose, 2 * i, 56)});
                selector.select();
                selector.selectedKeys().clear();
                while (parts[1].hasRemaining()) sum += source.read(parts);
                sum += parts[0].clear().getLong(0) + parts[1].clear().get(9);
            }
        }
        return sum;
    }

    // Scanning a class path: opens an archive, lists its entries, and looks up names that are there and are not.
    static long scanArchive() throws IOException {
        long sum = 0;
        try (ZipFile zip = new ZipFile(archive.toFile())) {
            for (ZipEntry entry : Collections.list(zip.entries())) sum += entry.getCrc();
            for (int i = 0; i < routes.length; i++) {
                sum += zip.getEntry(routes[i].substring(1)).getSize() + (zip.getEntry(words[i]) == null ? 1 : 0);
            }
        }
        return sum;
    }

    // A database driver's conversions between the text on the wire and the date and time types of JDBC.
    static long sqlTimestamps() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            LocalDateTime time = LocalDate.ofEpochDay(11_000 + numbers[i] % 9000).atTime(12, i % 60, 7, i * 1000);
            java.sql.Timestamp stamp = java.sql.Timestamp.valueOf(java.sql.Timestamp.valueOf(time).toString());
            sum += stamp.getNanos() + java.sql.Date.valueOf(stamp.toLocalDateTime().toLocalDate()).toString().charAt(9);
        }
        return sum;
    }

    // A job scheduler: finds the next dates that fit calendar rules, and the weeks and periods between them.
    static long nextOccurrences() {
        long sum = 0;
        for (int i = 0; i < 3000; i++) {
            LocalDate start = LocalDate.ofYearDay(2000 + i % 40, 1 + numbers[i] % 365);
            LocalDate due = start.plus(3, ChronoUnit.MONTHS).with(TemporalAdjusters.lastInMonth(DayOfWeek.FRIDAY));
            sum += due.get(WeekFields.ISO.weekOfWeekBasedYear()) + Period.between(start, due).getDays();
            sum += ChronoUnit.WEEKS.between(start, due.with(TemporalAdjusters.next(DayOfWeek.MONDAY)));
        }
        return sum;
    }

    // Filters made at run time: compiles a new regular expression, with classes and look-around, for each use.
    static long compilePatterns() {
        long sum = 0;
        for (int i = 0; i < 400; i++) {
            String source = "(?i)(?<=/)(?<id>" + Pattern.quote(words[i]) + "|[\\p{Lu}&&[^q]]{9,})(?=/\\w+?/\\d+)";
            Matcher matcher = Pattern.compile(source).matcher(routes[i]);
            if (matcher.find()) sum += matcher.end("id");
        }
        return sum;
    }

    static String article = String.join(", it's 3.5. Then ", Arrays.asList(words).subList(0, 400));
    static BreakIterator[] breaks = {
        BreakIterator.getWordInstance(Locale.ROOT), BreakIterator.getSentenceInstance(Locale.ROOT)
    };

    // A highlighter: finds the boundaries of words and of sentences.
    static long findBoundaries() {
        long sum = 0;
        for (BreakIterator boundaries : breaks) {
            boundaries.setText(article);
            for (int at; (at = boundaries.next()) != BreakIterator.DONE; ) sum += at;
        }
        return sum;
    }

    static DocumentBuilder documents;

    // A document model: builds a tree with attributes, clones it, and moves the clone's nodes about.
    static long editDocument() throws ParserConfigurationException {
        if (documents == null) documents = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        Document document = documents.newDocument();
        Node root = document.appendChild(document.createElement("beans"));
        for (int i = 0; i < words.length; i++) {
            Element bean = document.createElementNS("urn:kernel", "k:bean");
            bean.setAttribute("id", words[i]);
            root.appendChild(bean).setTextContent(routes[i]);
        }
        Node copy = root.cloneNode(true);
        long sum = 0;
        for (Node next; (next = copy.getLastChild()) != null; ) {
            sum += ((Element) root.insertBefore(next, root.getFirstChild())).getAttribute("id").length();
        }
        return sum + root.getTextContent().length() + document.getElementsByTagNameNS("*", "bean").getLength();
    }

    static byte[] generated;

    public static class Accessor implements IntSupplier {
        public int getAsInt() { return 7; }
    }

    static final class Definer extends ClassLoader {
        Definer() { super(Toolkits.class.getClassLoader()); }

        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    // Generated accessors and scripts: defines a small class in a new loader, makes an instance, and calls it once.
    static long defineClasses() throws Exception {
        if (generated == null) {
            try (InputStream in = Toolkits.class.getResourceAsStream("Toolkits$Accessor.class")) {
                generated = in.readAllBytes();
            }
        }
        long sum = 0;
        for (int i = 0; i < 20; i++) {
            sum += ((IntSupplier) new Definer().define(generated).getConstructor().newInstance()).getAsInt();
        }
        return sum;
    }

    record Parsed(long value, int next) {}

    interface Parser {
        Parsed parse(String text, int at);

        default Parser or(Parser other) {
            return (text, at) -> {
                Parsed first = parse(text, at);
                return first != null ? first : other.parse(text, at);
            };
        }

        default Parser then(Parser other, LongBinaryOperator combine) {
            return (text, at) -> {
                Parsed first = parse(text, at), second = first == null ? null : other.parse(text, first.next);
                return second == null ? null : new Parsed(combine.applyAsLong(first.value, second.value), second.next);
            };
        }

        default Parser chain(char operator, LongBinaryOperator combine) {
            Parser more = range(operator, operator).then(this, (a, b) -> b);
            return (text, at) -> {
                Parsed all = parse(text, at);
                for (Parsed next; all != null && (next = more.parse(text, all.next)) != null; ) {
                    all = new Parsed(combine.applyAsLong(all.value, next.value), next.next);
                }
                return all;
            };
        }

        static Parser range(char low, char high) {
            return (text, at) -> at < text.length() && text.charAt(at) >= low && text.charAt(at) <= high
                    ? new Parsed(text.charAt(at) - low, at + 1) : null;
        }
    }

    static String formula = "(1+2*(3+4*5)+(6*(7+8)))*9+".repeat(1000) + "1";
    static Parser expression = Parser.range('(', '(')
            .then((text, at) -> Toolkits.expression.parse(text, at), (a, b) -> b)
            .then(Parser.range(')', ')'), (a, b) -> a)
            .or(Parser.range('0', '9')).chain('*', (a, b) -> a * b).chain('+', Long::sum);

    // An expression language: a recursive grammar made of closures that share their call sites.
    static long parserCombinators() {
        return expression.parse(formula, 0).value;
    }

    static class Entity {
        Object[] state, snapshot;
    }

    static Entity[] session = new Entity[4096];
    static List<BiPredicate<Object, Object>> columnTypes = List.of(
            (a, b) -> ((Long) a).longValue() == (Long) b,
            Objects::equals,
            (a, b) -> ((java.math.BigDecimal) a).compareTo((java.math.BigDecimal) b) == 0,
            (a, b) -> ((Instant) a).compareTo((Instant) b) == 0,
            (a, b) -> Arrays.equals((byte[]) a, (byte[]) b));

    static Object[] row(int n) {
        var price = java.math.BigDecimal.valueOf(n / 2, 2);
        return new Object[] {(long) n, "row " + n / 4, price, Instant.ofEpochMilli(n), words[n / 8 & 1023].getBytes()};
    }

    static {
        for (int i = 0; i < session.length; i++) {
            session[i] = new Entity();
            session[i].state = row(numbers[i]);
            session[i].snapshot = row(numbers[i] + (i % 7 == 0 ? 1 : 0));
        }
    }

    // An object mapper's flush: compares each entity with its snapshot, and picks a statement by the changed columns.
    static long findDirtyEntities() {
        Map<BitSet, Integer> statements = new HashMap<>();
        long sum = 0;
        for (Entity entity : session) {
            BitSet dirty = new BitSet();
            for (int i = 0; i < entity.state.length; i++) {
                dirty.set(i, !columnTypes.get(i).test(entity.state[i], entity.snapshot[i]));
            }
            if (!dirty.isEmpty()) sum += statements.computeIfAbsent(dirty, BitSet::cardinality);
        }
        return sum;
    }

    static ThreadLocal<Map<String, String>> context = ThreadLocal.withInitial(Map::of);

    static long inScope(int depth, int seed) {
        Map<String, String> outer = context.get(), inner = new LinkedHashMap<>(outer);
        inner.put(words[depth], words[seed]);
        context.set(Collections.unmodifiableMap(inner));
        try {
            if (depth > 0) return inScope(depth - 1, seed + 1);
            StringJoiner line = new StringJoiner(", ", "{", "}");
            context.get().forEach((key, value) -> line.add(key).add(value));
            return line.length();
        } finally {
            if (outer.isEmpty()) context.remove();
            else context.set(outer);
        }
    }

    // A logger's diagnostic context: each nested scope copies a thread's map, and restores or removes it after.
    static long nestLogContexts() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) sum += inScope(5, i);
        return sum;
    }

    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "frequencySketch", Toolkits::frequencySketch);
        Kernels.measure(args, "timerWheel", Toolkits::timerWheel);
        Kernels.measure(args, "arithmeticCoder", Toolkits::arithmeticCoder);
        Kernels.measure(args, "sizeMessages", Toolkits::sizeMessages);
        Kernels.measure(args, "mergeRuns", Toolkits::mergeRuns);
        Kernels.measure(args, "buildTrie", Toolkits::buildTrie);
        Kernels.measure(args, "scoreTopHits", Toolkits::scoreTopHits);
        Kernels.measure(args, "hilbertKeys", Toolkits::hilbertKeys);
        Kernels.measure(args, "collidingKeys", Toolkits::collidingKeys);
        Kernels.measure(args, "coalesceRanges", Toolkits::coalesceRanges);
        Kernels.measure(args, "matchRoutes", Toolkits::matchRoutes);
        Kernels.measure(args, "readAnnotations", Toolkits::readAnnotations);
        Kernels.measure(args, "resolveGenerics", Toolkits::resolveGenerics);
        Kernels.measure(args, "loadSettings", Toolkits::loadSettings);
        Kernels.measure(args, "negotiateLocales", Toolkits::negotiateLocales);
        Kernels.measure(args, "actorMailboxes", Toolkits::actorMailboxes);
        Kernels.measure(args, "resumeCoroutines", Toolkits::resumeCoroutines);
        Kernels.measure(args, "lazyLists", Toolkits::lazyLists);
        Kernels.measure(args, "forkAndJoin", Toolkits::forkAndJoin);
        Kernels.measure(args, "selectOnPipe", Toolkits::selectOnPipe);
        Kernels.measure(args, "scanArchive", Toolkits::scanArchive);
        Kernels.measure(args, "sqlTimestamps", Toolkits::sqlTimestamps);
        Kernels.measure(args, "nextOccurrences", Toolkits::nextOccurrences);
        Kernels.measure(args, "compilePatterns", Toolkits::compilePatterns);
        Kernels.measure(args, "findBoundaries", Toolkits::findBoundaries);
        Kernels.measure(args, "editDocument", Toolkits::editDocument);
        Kernels.measure(args, "defineClasses", Toolkits::defineClasses);
        Kernels.measure(args, "parserCombinators", Toolkits::parserCombinators);
        Kernels.measure(args, "findDirtyEntities", Toolkits::findDirtyEntities);
        Kernels.measure(args, "nestLogContexts", Toolkits::nestLogContexts);
    }
}
