// modes: default
// length: long
// timeout: 180
// The events of a program and of the JDK reach a recording whole, through each way of reading it.
import java.io.*;
import java.lang.management.ManagementFactory;
import java.net.*;
import java.nio.file.*;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;
import jdk.management.jfr.*;

public class RecordedEvents {
    interface Work { void run(Recording recording) throws Exception; }

    static class Early extends Event {}
    static class Withdrawn extends Event {}
    @Registered(false) static class Manual extends Event {}
    @Period("beginChunk") static class Pulse extends Event { int beat = 7; }
    @Threshold("1000 s") static class Slow extends Event {}
    static class Numbered extends Event { int number; String text; Class<?> type; }

    abstract static class Base extends Event { long inherited = 1L << 62; }

    static class Values extends Base {
        boolean z = true; byte b = -2; char c = '\u20ac'; short s = -300; int i = Integer.MIN_VALUE + 1; long l = -1;
        float f = 1.5f; double d = -0.25; String text = "na\u00efve", none, empty = "";
        Class<?> type = int[][].class; Thread thread = Thread.currentThread();
        transient int left = 3;
    }

    public static class Prefix extends SettingControl {
        volatile String value = "";
        public String combine(Set<String> values) { return values.iterator().next(); }
        public void setValue(String value) { this.value = value; }
        public String getValue() { return value; }
    }

    static class Request extends Event {
        String path;
        @SettingDefinition boolean prefix(Prefix prefix) { return path.startsWith(prefix.value); }
    }

    static List<RecordedEvent> record(Work work) throws Exception {
        try (Recording recording = new Recording()) {
            work.run(recording);
            recording.stop();
            return read(recording);
        }
    }

    static List<RecordedEvent> read(Recording recording) throws IOException {
        Path file = Files.createTempFile(Path.of("."), "recording", ".jfr");
        recording.dump(file);
        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        Files.delete(file);
        return events;
    }

    static Stream<RecordedEvent> named(List<RecordedEvent> events, String suffix) {
        return events.stream().filter(event -> event.getEventType().getName().endsWith(suffix));
    }

    static void commit(int number, String text) {
        Numbered event = new Numbered();
        event.number = number;
        event.text = text;
        event.type = Base.class;
        event.commit();
    }

    static void registration() {
        System.out.println("before any recording: " + new Early().isEnabled() + " " + new Withdrawn().shouldCommit());
        new Manual().commit();
        FlightRecorder.unregister(Withdrawn.class);
        System.out.println(FlightRecorder.getFlightRecorder().getEventTypes().stream().map(EventType::getName)
                .filter(name -> name.startsWith("RecordedEvents")).sorted().toList());
    }

    static void kindsOfEvents() throws Exception {
        EventFactory factory = EventFactory.create(List.of(new AnnotationElement(Name.class, "made.Up")),
                List.of(new ValueDescriptor(String.class, "word")));
        FlightRecorder.addPeriodicEvent(Pulse.class, () -> new Pulse().commit());
        List<RecordedEvent> events = record(recording -> {
            recording.enable(Request.class).with("prefix", "/shop");
            recording.start();
            Stream.of(new Early(), new Withdrawn(), new Manual(), new Slow(), new Values()).forEach(Event::commit);
            for (String path : List.of("/shop/cart", "/health")) {
                Request request = new Request();
                request.path = path;
                request.commit();
            }
            Event made = factory.newEvent();
            made.set(0, "dynamic");
            made.commit();
            commit(0, "x".repeat(3_000_000));
            commit(1, "after the large one");
        });
        System.out.println(new TreeMap<>(events.stream().collect(Collectors.groupingBy(it -> it.getEventType().getName(), Collectors.counting())))
                .entrySet().stream().filter(it -> !it.getKey().startsWith("jdk.")).toList());
        RecordedEvent values = named(events, "Values").findAny().get();
        for (String field : "z b s i l f d none empty inherited".split(" ")) System.out.print(values.getValue(field) + "|");
        System.out.println((int) values.getChar("c") + " " + values.getString("text").hashCode() + " " + values.hasField("left"));
        System.out.println(values.getClass("type").getName() + " " + values.getThread("thread").getJavaName() + " "
                + values.getThread().getThreadGroup().getParent().getName());
        System.out.println(named(events, "Request").map(it -> it.getString("path")).toList() + " "
                + named(events, "made.Up").findAny().get().getString("word") + " "
                + named(events, "Numbered").map(it -> it.getString("text").length()).sorted().toList());
        RecordedFrame top = named(events, "Numbered").findAny().get().getStackTrace().getFrames().get(0);
        System.out.println(top.getMethod().getType().getName() + "." + top.getMethod().getName() + top.getMethod().getDescriptor()
                + ":" + top.getLineNumber() + " " + top.getMethod().getType().getClassLoader().getName());
    }

    /** Each dump begins a new chunk while the threads write, and every chunk must have what its events refer to. */
    static void manyThreads() throws Exception {
        List<RecordedEvent> events = record(recording -> {
            recording.start();
            List<Thread> writers = IntStream.range(0, 4).mapToObj(index -> new Thread(() -> {
                for (int number = 0; number < 10_000; number++) commit(number, "writer " + index);
            }, "writer " + index)).toList();
            writers.forEach(Thread::start);
            for (int dump = 0; dump < 3; dump++) FlightRecorder.getFlightRecorder().takeSnapshot().close();
            for (Thread writer : writers) writer.join();
        });
        System.out.println(new TreeMap<>(named(events, "Numbered").collect(
                Collectors.groupingBy(it -> it.getString("text"), Collectors.summingLong(it -> it.getInt("number"))))));
        // HotSpot now and then leaves a thread out of a chunk that begins as the thread does.
        boolean mayLackThreads = !System.getProperty("java.vm.name").startsWith("rjvm");
        System.out.println("each has its thread: " + named(events, "Numbered").allMatch(
                it -> it.getThread() == null ? mayLackThreads : it.getThread().getJavaName().equals(it.getString("text"))));
    }

    static void inMemory() throws Exception {
        try (Recording recording = new Recording()) {
            recording.setToDisk(false);
            recording.start();
            for (int number = 0; number < 3; number++) commit(number, "a text that is long enough to be pooled");
            System.out.println("from memory: " + named(read(recording), "Numbered").map(it -> it.getString("text")).toList());
        }
    }

    static void eventsOfJdk() throws Exception {
        List<RecordedEvent> events = record(recording -> {
            for (String name : List.of("FileWrite", "SocketRead", "JavaExceptionThrow")) recording.enable("jdk." + name).withoutThreshold();
            recording.start();
            try (OutputStream file = new FileOutputStream("written.txt")) {
                file.write(new byte[123]);
            }
            Files.delete(Path.of("written.txt"));
            try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                    Socket client = new Socket(server.getInetAddress(), server.getLocalPort()); Socket peer = server.accept()) {
                client.getOutputStream().write(1);
                peer.getInputStream().read();
            }
            new IllegalStateException("recorded");
        });
        System.out.println(named(events, "FileWrite").filter(it -> "written.txt".equals(it.getString("path"))).map(it -> it.getLong("bytesWritten")).toList()
                + " " + named(events, "SocketRead").map(it -> it.getLong("bytesRead")).toList() + " "
                + named(events, "ExceptionThrow").filter(it -> "recorded".equals(it.getString("message"))).map(it -> it.getClass("thrownClass").getName()).distinct().toList());
    }

    static void streams() throws Exception {
        try (RecordingStream local = new RecordingStream();
                RemoteRecordingStream remote = new RemoteRecordingStream(ManagementFactory.getPlatformMBeanServer())) {
            List<BlockingQueue<Integer>> queues = new ArrayList<>();
            for (EventStream stream : List.of(local, remote)) {
                BlockingQueue<Integer> queue = new LinkedBlockingQueue<>();
                stream.onEvent(Numbered.class.getName(), event -> queue.add(event.getInt("number")));
                stream.startAsync();
                queues.add(queue);
            }
            commit(41, null);
            for (BlockingQueue<Integer> queue : queues) System.out.println("streamed " + queue.take());
        }
    }

    static void bean() throws Exception {
        FlightRecorderMXBean bean = ManagementFactory.getPlatformMXBean(FlightRecorderMXBean.class);
        long id = bean.newRecording();
        bean.startRecording(id);
        commit(43, null);
        bean.stopRecording(id);
        bean.copyTo(id, "bean.jfr");
        bean.closeRecording(id);
        System.out.println("bean: " + named(RecordingFile.readAllEvents(Path.of("bean.jfr")), "Numbered").map(it -> it.getInt("number")).toList());
        Files.delete(Path.of("bean.jfr"));
    }

    public static void main(String[] args) throws Exception {
        registration();
        kindsOfEvents();
        manyThreads();
        inMemory();
        eventsOfJdk();
        bean();
        streams();
    }
}
