// With one carrier, nothing here can finish unless virtual threads leave it inside and in front of monitors.
// jdk: 25-
// vm: -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
// modes: default int comp
import java.util.*;
import java.util.concurrent.*;

public class Unmounting {
    static final ScopedValue<String> USER = ScopedValue.newInstance();
    static int turn, count;

    interface Body { void run() throws Exception; }

    static Thread start(Thread.Builder builder, Body body) {
        return builder.start(() -> {
            try {
                body.run();
            } catch (Exception e) {
                System.out.println("  " + e.getClass().getName() + ", flag " + Thread.currentThread().isInterrupted());
            }
        });
    }

    static Thread start(Body body) { return start(Thread.ofVirtual(), body); }

    static Thread reach(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        System.out.println(state + " in " + Arrays.stream(thread.getStackTrace()).map(StackTraceElement::getMethodName).findFirst().get().replaceAll("\\$\\d+", ""));
        return thread;
    }

    static synchronized void nested(int depth, CountDownLatch latch) throws InterruptedException {
        if (depth > 0) nested(depth - 1, latch); else latch.await();
    }

    static int overflow(int depth) { return ScopedValue.where(USER, "deep").call(() -> overflow(depth + 1)) + 1; }

    public static void main(String[] args) throws Exception {
        CountDownLatch latch = new CountDownLatch(1);
        Thread holder = reach(start(() -> nested(3, latch)), Thread.State.WAITING);
        Thread blocked = reach(start(() -> nested(0, latch)), Thread.State.BLOCKED);
        System.gc();
        start(latch::countDown).join();
        holder.join();
        blocked.join();

        Object lock = new Object();
        Thread waiter = reach(start(() -> { synchronized (lock) { lock.wait(); } }), Thread.State.WAITING);
        waiter.interrupt();
        waiter.join();
        waiter = reach(start(() -> { synchronized (lock) { lock.wait(600_000); System.out.println("  notified, holds " + Thread.holdsLock(lock)); } }), Thread.State.TIMED_WAITING);
        synchronized (lock) {
            lock.notify();
            reach(waiter, Thread.State.BLOCKED);
        }
        waiter.join();
        start(() -> { synchronized (lock) { lock.wait(5); System.out.println("timed out"); } }).join();
        start(() -> { Thread.currentThread().interrupt(); synchronized (lock) { lock.wait(); } }).join();
        start(lock::wait).join();

        List<Thread> ring = new ArrayList<>();
        for (int seat = 0; seat < 12; seat++) {
            int mine = seat;
            ring.add(start(seat % 4 == 0 ? Thread.ofPlatform() : Thread.ofVirtual(), () -> {
                for (int round = 0; round < 300; round++) {
                    synchronized (lock) {
                        while (turn % 12 != mine) lock.wait();
                        turn++;
                        lock.notifyAll();
                    }
                }
            }));
        }
        for (int i = 0; i < 3000; i++) ring.add(start(() -> { synchronized (ring) { int seen = count; Thread.yield(); count = seen + 1; } }));
        for (Thread thread : ring) thread.join();
        System.out.println("turns " + turn + ", count " + count);

        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Boolean>> results = new ArrayList<>();
            for (int i = 0; i < 6000; i++) {
                String name = "user" + i;
                results.add(executor.submit(() -> ScopedValue.where(USER, name).call(() -> {
                    String before = USER.get();
                    Thread.sleep(2);
                    String inner = ScopedValue.where(USER, "inner").call(() -> { Thread.yield(); return USER.get(); });
                    return before == name && USER.get() == name && inner.equals("inner");
                }) && !USER.isBound()));
            }
            System.out.println("scoped values: " + results.stream().allMatch(result -> { try { return result.get(); } catch (Exception e) { return false; } }));
        }
        start(() -> ScopedValue.where(USER, "outer").run(() -> {
            try {
                overflow(0);
            } catch (StackOverflowError e) {
                System.out.println("after an overflow: " + USER.get());
            }
        })).join();
    }
}
