// jdk: 21-
// timeout: 180
// Virtual threads share their carriers' buffers, and each event still names its own thread.
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class RecordedVirtualThreads {
    static class Step extends Event {
        String owner;
    }

    static class Pinning {
        static { LockSupport.parkNanos(1_000_000); }
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.VirtualThreadPinned").withoutThreshold();
            recording.start();
            List<Thread> threads = new ArrayList<>();
            for (int index = 0; index < 200; index++) {
                threads.add(Thread.ofVirtual().name("task " + index).start(() -> {
                    for (int round = 0; round < 20; round++) {
                        Step step = new Step();
                        step.owner = "the thread that is called " + Thread.currentThread().getName();
                        step.commit();
                        Thread.yield();
                    }
                }));
            }
            threads.add(Thread.ofVirtual().name("pinned").start(() -> new Pinning()));
            for (Thread thread : threads) thread.join();
            recording.dump(Path.of("virtual.jfr"));
        }
        Map<String, Integer> counts = new TreeMap<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of("virtual.jfr"))) {
            RecordedThread thread = event.getThread();
            if (event.hasField("owner")) {
                boolean isOwn = event.getString("owner").endsWith(thread.getJavaName());
                counts.merge(isOwn + " " + thread.isVirtual() + " " + thread.getThreadGroup().getName(), 1, Integer::sum);
            } else if (event.getEventType().getName().equals("jdk.VirtualThreadPinned") && thread.getJavaName().equals("pinned")) {
                counts.put("pinned", 1);
            }
        }
        Files.delete(Path.of("virtual.jfr"));
        System.out.println(counts);
    }
}
