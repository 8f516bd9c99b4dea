// What containers, mappers, loggers and scripting engines ask of the VM and the class library for each request.
// sources: harness/Kernels.java
// timeout: 300
import java.io.*;
import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.ref.*;
import java.lang.reflect.*;
import java.text.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.function.*;
import java.util.zip.*;

public class Frameworks {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Column { String value(); }

    interface Named { String name(); }

    static class Order implements Named, Serializable, Cloneable {
        @Column("id") int id;
        @Column("note") String note = "none";
        volatile int state;
        long total;

        Order() {}
        Order(int id) { this.id = id; }
        public String name() { return note; }
        public int id() { return id; }
        public int twice() { return 2 * id; }
        public int next() { return id + 1; }
        @Override public Order clone() throws CloneNotSupportedException { return (Order) super.clone(); }
    }

    static final Object[] VALUES = {
        "text", 7, 2.5, new ArrayList<>(List.of(1)), new TreeMap<>(), new int[2], new Order(3), new StringBuilder(),
        new ConcurrentSkipListSet<>(), Thread.State.NEW, new LinkedList<>(), new String[1], 5L, new Date(0), 'c', new BitSet(),
    };
    static final String[] ACCESSORS = {"id", "twice", "next"};
    static Order[] orders = new Order[256];
    static MethodHandle[] handles = new MethodHandle[3];
    static Method[] methods = new Method[3];
    static VarHandle total;
    static Object kept;

    static {
        Arrays.setAll(orders, Order::new);
        try {
            for (int i = 0; i < 3; i++) {
                methods[i] = Order.class.getMethod(ACCESSORS[i]);
                handles[i] = MethodHandles.lookup().unreflect(methods[i]);
            }
            total = MethodHandles.lookup().findVarHandle(Order.class, "total", long.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long storedHandles() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 5000; i++) {
            Order order = orders[i & 255];
            total.set(order, (long) i);
            sum += (int) handles[i % 3].invokeExact(order) + (long) total.get(order);
        }
        return sum;
    }

    static long spreadArguments() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 1000; i++) sum += (Integer) handles[i % 3].invokeWithArguments(orders[i & 255]);
        return sum;
    }

    static long bindHandles() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 1000; i++) sum += (int) handles[i % 3].bindTo(orders[i & 255]).invokeExact();
        return sum;
    }

    static long lookUpMembers() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 500; i++) {
            Method getter = Order.class.getMethod(ACCESSORS[i % 3]);
            getter.setAccessible(true);
            sum += (Integer) getter.invoke(orders[i & 255]);
            for (Field field : Order.class.getDeclaredFields()) {
                Column column = field.getAnnotation(Column.class);
                if (column != null) sum += column.value().length();
            }
        }
        return sum;
    }

    static long describeClasses() {
        long sum = 0;
        for (int i = 0; i < 2000; i++) {
            Class<?> type = VALUES[i & 15].getClass();
            sum += type.getSimpleName().length() + type.getInterfaces().length + type.getPackageName().length();
            if (type.isEnum() || type.isAnonymousClass() || type.isMemberClass() || type.isRecord()) sum++;
        }
        return sum;
    }

    static long dispatchOnType() {
        long sum = 0;
        for (int i = 0; i < 10000; i++) {
            Object value = VALUES[i * 7 & 15];
            if (value instanceof Map) sum += 1;
            else if (value instanceof RandomAccess) sum += 2;
            else if (value instanceof Iterable) sum += 3;
            else if (value instanceof CharSequence) sum += 4;
            else if (value instanceof Object[]) sum += 5;
            else if (value instanceof Comparable) sum += 6;
            else if (value instanceof Cloneable) sum += 7;
        }
        return sum;
    }

    static final ClassValue<Integer> NAME_LENGTHS = new ClassValue<>() {
        @Override protected Integer computeValue(Class<?> type) { return type.getName().length(); }
    };
    static Map<Class<?>, Integer> weakTable = Collections.synchronizedMap(new WeakHashMap<>());
    static SoftReference<Order[]> softOrders = new SoftReference<>(orders);

    static long classCaches() {
        long sum = 0;
        for (int i = 0; i < 5000; i++) {
            Class<?> type = VALUES[i & 15].getClass();
            sum += NAME_LENGTHS.get(type) + weakTable.computeIfAbsent(type, NAME_LENGTHS::get) + softOrders.get()[i & 255].id;
        }
        return sum;
    }

    static long hashNewObjects() {
        Set<Object> seen = new HashSet<>();
        for (int i = 0; i < 2000; i++) seen.add(new Object());
        return seen.size();
    }

    static long copyPrototypes() throws CloneNotSupportedException {
        long sum = 0;
        for (int i = 0; i < 10000; i++) {
            Order copy = orders[i & 255].clone();
            kept = copy;
            sum += copy.id + Thread.State.values().length;
        }
        return sum;
    }

    static long reflectOnArrays() {
        Object[] arrays = {new int[50], new long[50], new String[50], new double[50]};
        long sum = 0;
        for (int i = 0; i < 2000; i++) {
            Object array = arrays[i & 3];
            Array.set(array, i % 50, (i & 3) == 2 ? "x" : (Object) i);
            sum += Array.get(array, i % 50).hashCode();
        }
        return sum;
    }

    static int nested(int depth, IntSupplier innermost) { return depth == 0 ? innermost.getAsInt() : nested(depth - 1, innermost) + 1; }

    static long findCaller() {
        StackWalker walker = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
        IntSupplier locate = () -> walker.walk(frames -> frames.skip(2).findFirst()).get().getMethodName().length();
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += nested(10, locate);
        return sum;
    }

    static long wrapFailures() {
        long sum = 0;
        for (int i = 0; i < 100; i++) {
            try {
                nested(20, () -> {
                    try {
                        return nested(5, () -> Integer.parseInt("none"));
                    } catch (NumberFormatException e) {
                        throw new IllegalStateException(e);
                    }
                });
            } catch (IllegalStateException e) {
                sum += e.getMessage().length();
            }
        }
        return sum;
    }

    static long serialiseGraph() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(orders);
        }
        return ((Order[]) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject())[99].id;
    }

    static SimpleDateFormat dates = new SimpleDateFormat("yyyy-MM-dd HH:mm:ss.SSS", Locale.ROOT);
    static DecimalFormat amounts = new DecimalFormat("#,##0.00", DecimalFormatSymbols.getInstance(Locale.ROOT));

    static long formatLogLines() {
        long sum = 0;
        for (int i = 0; i < 200; i++) sum += (dates.format(new Date(i * 987654321L)) + amounts.format(i * 1234.567)).length();
        return sum;
    }

    static long readClocks() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            long started = System.nanoTime();
            if (System.currentTimeMillis() > 0 && java.time.Instant.now().getEpochSecond() > 0 && System.nanoTime() - started >= 0) sum++;
        }
        return sum;
    }

    static long askAboutThread() {
        long sum = 0;
        for (int i = 0; i < 5000; i++) {
            Thread thread = Thread.currentThread();
            if (!Thread.interrupted() && !Thread.holdsLock(orders) && thread.isAlive()) sum += thread.getName().length();
            if (thread.getContextClassLoader() != null && thread.getState() == Thread.State.RUNNABLE) sum++;
        }
        return sum;
    }

    static Vector<Integer> vector = new Vector<>(Collections.nCopies(100, 3));
    static Hashtable<String, Integer> hashtable = new Hashtable<>(Map.of("id", 1, "twice", 2, "next", 3));
    static Stack<Integer> stack = new Stack<>();

    static long lockedCollections() {
        long sum = 0;
        for (int round = 0; round < 20; round++) {
            for (int i = 0; i < vector.size(); i++) stack.push(vector.get(i) + hashtable.get(ACCESSORS[i % 3]));
            while (!stack.isEmpty()) sum += stack.pop();
        }
        return sum;
    }

    static StringBuffer sharedText = new StringBuffer();

    static long sharedBuffer() {
        StringBuffer text = sharedText;
        text.setLength(0);
        for (int i = 0; i < 2000; i++) text.append('<').append(ACCESSORS[i % 3]).append('/').append('>');
        return text.length();
    }

    static byte[] page = "<row id='17' note='north &amp; east'>some text</row>\n".repeat(200).getBytes();

    static long byteAtATime() throws IOException {
        InputStream in = new BufferedInputStream(new ByteArrayInputStream(page));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int next; (next = in.read()) >= 0; ) out.write(next ^ 1);
        return out.size();
    }

    static final AtomicIntegerFieldUpdater<Order> STATE = AtomicIntegerFieldUpdater.newUpdater(Order.class, "state");
    static StampedLock stamped = new StampedLock();
    static Semaphore permits = new Semaphore(4);

    static long guardState() {
        long sum = 0;
        for (int i = 0; i < 5000; i++) {
            Order order = orders[i & 255];
            long stamp = stamped.tryOptimisticRead();
            if (STATE.compareAndSet(order, 0, 1) && permits.tryAcquire()) {
                sum += stamped.validate(stamp) ? order.id : 0;
                permits.release();
                STATE.lazySet(order, 0);
            }
        }
        return sum;
    }

    static Deflater deflater = new Deflater(1);
    static Inflater inflater = new Inflater();

    static long compressMessages() throws DataFormatException {
        byte[] packed = new byte[256], unpacked = new byte[256];
        long sum = 0;
        for (int i = 0; i < 20; i++) {
            deflater.reset();
            deflater.setInput(page, i, 100);
            deflater.finish();
            inflater.reset();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            while (!inflater.finished()) sum += inflater.inflate(unpacked, 0, 8);
        }
        return sum;
    }

    static byte[] document = ("<rows>" + new String(page) + "</rows>").getBytes();
    static javax.xml.stream.XMLInputFactory parsers = javax.xml.stream.XMLInputFactory.newInstance();

    static long pullXml() throws Exception {
        var reader = parsers.createXMLStreamReader(new ByteArrayInputStream(document));
        long sum = 0;
        while (reader.hasNext()) {
            reader.next();
            if (reader.isStartElement() && reader.getAttributeCount() > 0) sum += reader.getAttributeValue(1).length();
        }
        return sum;
    }

    static String[] headers = {"Content-Type", "ACCEPT-ENCODING", "x-request-id", " Host ", "Cache-Control", "If-None-Match"};
    static Map<String, Integer> byHeader = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    static long matchHeaders() {
        long sum = 0;
        for (int i = 0; i < 1200; i++) {
            String header = headers[i % 6].strip();
            sum += byHeader.computeIfAbsent(header, String::length) + header.replace('-', '_').lastIndexOf('_');
            if (header.equalsIgnoreCase("content-type") || header.regionMatches(true, 0, "X-", 0, 2) || header.endsWith("Match")) sum++;
        }
        return sum;
    }

    static long resolvePaths() {
        long sum = 0;
        for (int i = 0; i < 200; i++) {
            java.net.URI address = java.net.URI.create("https://example.org/a/b/../" + ACCESSORS[i % 3] + "?page=" + i).normalize();
            sum += java.nio.file.Path.of("/srv").resolve(address.getPath().substring(1)).normalize().getNameCount();
        }
        return sum;
    }

    static long composeFunctions() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            int offset = i;
            Function<Order, Integer> amount = Order::id;
            for (int step = 0; step < 4; step++) amount = amount.andThen(step % 2 == 0 ? x -> x + offset : x -> x * 3);
            sum += amount.apply(orders[i & 255]);
        }
        return sum;
    }

    /** Arguments, if any, name the kernels to run. */
    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "storedHandles", Frameworks::storedHandles);
        Kernels.measure(args, "spreadArguments", Frameworks::spreadArguments);
        Kernels.measure(args, "bindHandles", Frameworks::bindHandles);
        Kernels.measure(args, "lookUpMembers", Frameworks::lookUpMembers);
        Kernels.measure(args, "describeClasses", Frameworks::describeClasses);
        Kernels.measure(args, "dispatchOnType", Frameworks::dispatchOnType);
        Kernels.measure(args, "classCaches", Frameworks::classCaches);
        Kernels.measure(args, "hashNewObjects", Frameworks::hashNewObjects);
        Kernels.measure(args, "copyPrototypes", Frameworks::copyPrototypes);
        Kernels.measure(args, "reflectOnArrays", Frameworks::reflectOnArrays);
        Kernels.measure(args, "findCaller", Frameworks::findCaller);
        Kernels.measure(args, "wrapFailures", Frameworks::wrapFailures);
        Kernels.measure(args, "serialiseGraph", Frameworks::serialiseGraph);
        Kernels.measure(args, "formatLogLines", Frameworks::formatLogLines);
        Kernels.measure(args, "readClocks", Frameworks::readClocks);
        Kernels.measure(args, "askAboutThread", Frameworks::askAboutThread);
        Kernels.measure(args, "lockedCollections", Frameworks::lockedCollections);
        Kernels.measure(args, "sharedBuffer", Frameworks::sharedBuffer);
        Kernels.measure(args, "byteAtATime", Frameworks::byteAtATime);
        Kernels.measure(args, "guardState", Frameworks::guardState);
        Kernels.measure(args, "compressMessages", Frameworks::compressMessages);
        Kernels.measure(args, "pullXml", Frameworks::pullXml);
        Kernels.measure(args, "matchHeaders", Frameworks::matchHeaders);
        Kernels.measure(args, "resolvePaths", Frameworks::resolvePaths);
        Kernels.measure(args, "composeFunctions", Frameworks::composeFunctions);
    }
}
