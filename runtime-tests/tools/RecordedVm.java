// modes: default
// length: long
// timeout: 180
// The VM's events say what has happened. Each wait is ended only once its thread is seen to wait.
import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class RecordedVm {
    static class Gate {}
    static class Late {}
    public static class Doomed {}

    static List<RecordedEvent> events;
    static volatile Object sink;
    static volatile boolean isOpen;

    static void show(String type, Predicate<RecordedEvent> isMeant, Function<RecordedEvent, Object> summary) {
        System.out.println(type + ": " + events.stream().filter(it -> it.getEventType().getName().equals("jdk." + type))
                .filter(isMeant).map(summary).map(String::valueOf).distinct().sorted().toList());
    }

    static Predicate<RecordedEvent> hasClass(String field, String name) {
        return event -> event.getClass(field) != null && event.getClass(field).getName().equals(name);
    }

    static boolean within(RecordedEvent event, String method) {
        return event.getStackTrace().getFrames().stream().anyMatch(frame -> frame.getMethod().getName().equals(method));
    }

    static void monitors() throws Exception {
        Gate gate = new Gate();
        Thread guest = new Thread(() -> {
            synchronized (gate) {
                try {
                    gate.wait(3);
                    while (!isOpen) gate.wait();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        }, "guest");
        synchronized (gate) {
            guest.start();
            while (guest.getState() != Thread.State.BLOCKED) Thread.yield();
        }
        while (guest.getState() != Thread.State.WAITING) Thread.yield();
        synchronized (gate) {
            isOpen = true;
            gate.notify();
        }
        guest.join();
        LockSupport.parkNanos(gate, 1234);
        LockSupport.parkUntil(gate, 5678);
    }

    static WeakReference<Class<?>> defineDoomed() throws IOException {
        byte[] bytes = RecordedVm.class.getResourceAsStream("RecordedVm$Doomed.class").readAllBytes();
        return new WeakReference<>(new ClassLoader("mortal", null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define());
    }

    static long spin(long value) {
        for (int i = 0; i < 1000; i++) value = value * 31 + (value >>> 7);
        return value;
    }

    /** Works until a stream has delivered what only a busy thread causes. */
    static void work() throws Exception {
        try (RecordingStream stream = new RecordingStream()) {
            CountDownLatch sampled = new CountDownLatch(1), compiled = new CountDownLatch(1);
            stream.enable("jdk.ExecutionSample").with("period", "10 ms");
            stream.enable("jdk.Compilation").withoutThreshold();
            stream.onEvent("jdk.ExecutionSample", event -> { if (within(event, "work")) sampled.countDown(); });
            stream.onEvent("jdk.Compilation", event -> {
                if (event.<RecordedMethod>getValue("method").getName().equals("spin")) compiled.countDown();
            });
            stream.startAsync();
            while (sampled.getCount() + compiled.getCount() > 0) {
                for (int i = 0; i < 5000; i++) sink = spin(i);
                Thread.sleep(5);
            }
        }
    }

    /** Waits in one call of C code, which is its first, until that has been sampled. */
    static void awaitInNative() throws Exception {
        try (RecordingStream stream = new RecordingStream(); ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            stream.enable("jdk.NativeMethodSample").with("period", "10 ms");
            stream.onEvent("jdk.NativeMethodSample", event -> {
                try {
                    if (within(event, "accept")) server.close();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            stream.startAsync();
            server.accept();
        } catch (SocketException e) {
            System.out.println("sampled in C code");
        }
    }

    static void runBriefly() throws Exception {
        Thread brief = new Thread(() -> {
            while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 100_000_000) sink = spin(1);
        }, "brief");
        brief.start();
        brief.join();
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            for (String name : ("JavaMonitorEnter JavaMonitorWait ThreadPark ThreadStart ThreadEnd ClassLoad ClassDefine ClassUnload SystemGC "
                    + "GarbageCollection GCHeapSummary GCPhasePause ObjectAllocationOutsideTLAB ObjectAllocationInNewTLAB JVMInformation "
                    + "InitialSystemProperty UnsignedLongFlag GCHeapConfiguration JavaThreadStatistics ThreadDump GCConfiguration "
                    + "YoungGarbageCollection").split(" ")) {
                recording.enable("jdk." + name).withoutThreshold().withStackTrace();
            }
            recording.enable("jdk.ThreadCPULoad").with("period", "1 h");
            recording.start();
            monitors();
            sink = new Late();
            sink = new short[8_000_000];
            for (WeakReference<Class<?>> doomed = defineDoomed(); !doomed.refersTo(null); ) System.gc();
            System.gc();
            work();
            awaitInNative();
            runBriefly();
            recording.stop();
            recording.dump(Path.of("vm.jfr"));
        }
        events = RecordingFile.readAllEvents(Path.of("vm.jfr"));
        Files.delete(Path.of("vm.jfr"));
        Predicate<RecordedEvent> onGate = hasClass("monitorClass", "RecordedVm$Gate"), all = event -> true;
        Predicate<RecordedEvent> ofGuest = event -> event.getThread() != null && "guest".equals(event.getThread().getJavaName());
        show("JavaMonitorEnter", onGate.and(ofGuest), it -> it.getStackTrace().getFrames().get(0).getMethod().getName());
        show("JavaMonitorWait", onGate.and(it -> it.getBoolean("timedOut")), it -> it.getDuration("timeout"));
        show("JavaMonitorWait", onGate.and(it -> it.getThread("notifier") != null && !it.getBoolean("timedOut")), it -> it.getThread("notifier").getJavaName());
        show("ThreadPark", hasClass("parkedClass", "RecordedVm$Gate"), it -> it.getLong("timeout") + " " + it.getLong("until"));
        show("ThreadStart", ofGuest, it -> it.getThread("parentThread").getJavaName() + " " + it.getStackTrace().getFrames().get(0).getMethod().getName());
        show("ThreadCPULoad", it -> it.getThread() != null && "brief".equals(it.getThread().getJavaName()), it -> it.getFloat("user") + it.getFloat("system") > 0);
        show("GCConfiguration", all, it -> it.getLong("concurrentGCThreads") < 1000);
        System.out.println(events.stream().noneMatch(it -> it.hasField("tenuringThreshold") && it.getLong("tenuringThreshold") > 16));
        show("ThreadEnd", ofGuest, it -> it.getThread("thread").getOSThreadId() > 0);
        show("ClassLoad", hasClass("loadedClass", "RecordedVm$Late"), it -> it.<RecordedClassLoader>getValue("definingClassLoader").getName());
        for (String verb : List.of("Define", "Unload")) {
            show("Class" + verb, hasClass(verb.equals("Define") ? "definedClass" : "unloadedClass", "RecordedVm$Doomed"),
                    it -> it.<RecordedClassLoader>getValue("definingClassLoader").getName());
        }
        System.out.println(events.stream().anyMatch(it -> it.hasField("allocationSize") && it.getLong("allocationSize") / 1000 == 16_000 && within(it, "main")));
        show("SystemGC", all, it -> within(it, "main"));
        show("GarbageCollection", it -> it.getString("cause").equals("System.gc()"), it -> it.getDuration("longestPause").toNanos() > 0);
        show("GCHeapSummary", all, it -> it.getString("when") + " " + (it.getLong("heapUsed") <= it.getLong("heapSpace.committedSize")));
        show("JVMInformation", all, it -> it.getLong("pid") == ProcessHandle.current().pid());
        show("InitialSystemProperty", it -> it.getString("key").equals("java.home"), it -> it.getString("value").equals(System.getProperty("java.home")));
        show("UnsignedLongFlag", it -> it.getString("name").equals("MaxHeapSize"), it -> it.getLong("value") >= Runtime.getRuntime().maxMemory());
        show("JavaThreadStatistics", all, it -> it.getLong("activeCount") > it.getLong("daemonCount"));
        show("ThreadDump", all, it -> it.getString("result").contains("RecordedVm.main"));
    }
}
