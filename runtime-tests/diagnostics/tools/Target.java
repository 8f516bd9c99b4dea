import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.ReentrantLock;

/** Gets its threads into known states, says so, and waits for the end of its input. */
public class Target {
    record Marker(int number) {}

    static final class Resource {}

    static final Marker[] MARKERS = new Marker[1234];
    static final Resource MONITOR = new Resource(), CONDITION = new Resource();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final CyclicBarrier BOTH_HOLD_ONE = new CyclicBarrier(2);

    interface Body { void run() throws Exception; }

    static void monitorThenLock() throws Exception {
        synchronized (MONITOR) {
            BOTH_HOLD_ONE.await();
            LOCK.lock();
        }
    }

    static void lockThenMonitor() throws Exception {
        LOCK.lock();
        BOTH_HOLD_ONE.await();
        // On one line, because HotSpot's two engines disagree about the line at which a thread waits.
        synchronized (MONITOR) { throw new AssertionError(); }
    }

    static synchronized void waitForEver() throws Exception {
        synchronized (CONDITION) {
            while (true) CONDITION.wait();
        }
    }

    static Thread start(String name, Body body) {
        Thread thread = new Thread(() -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2 * MARKERS.length; i++) MARKERS[i / 2] = new Marker(i);
        Thread first = start("own first", Target::monitorThenLock);
        Thread second = start("own second", Target::lockThenMonitor);
        Thread waiter = start("own waiter", Target::waitForEver);
        while (!LOCK.hasQueuedThread(first) || first.getState() != Thread.State.WAITING
            || second.getState() != Thread.State.BLOCKED || waiter.getState() != Thread.State.WAITING) Thread.sleep(5);
        System.out.println(ProcessHandle.current().pid());
        System.in.read();
    }
}
