import java.lang.invoke.*;
import java.util.*;
import java.util.function.Function;

public class Edited {
    static final Object LOCK = new Object();
    static volatile Object sink;

    static void pause() {}

    static int twice(int n) {
        return 2 * n;
    }

    String greet(String name) {
        return name.toUpperCase();
    }

    static synchronized void locked() {}

    static void box(int n) {
        sink = Integer.valueOf(n);
    }

    static void contend() {
        synchronized (LOCK) {
            sink = LOCK;
        }
    }

    static class Swapped {
        private static int doomed() {
            return 1;
        }

        static int run() {
            pause();
            return doomed();
        }
    }

    public static void main(String[] args) throws Throwable {
        Optional<Integer> three = Optional.of(3);
        Function<Integer, Integer> doubling = Edited::twice;
        three.map(doubling);
        pause();
        three.map(doubling);

        pause();
        sink = new Object();
        synchronized (LOCK) {
            locked();
        }

        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle twice = lookup.findStatic(Edited.class, "twice", MethodType.methodType(int.class, int.class));
        MethodHandle greet = lookup.findVirtual(Edited.class, "greet", MethodType.methodType(String.class, String.class));
        System.out.println((int) twice.invokeExact(4));
        System.out.println((String) greet.bindTo(new Edited()).invokeExact("ann"));

        for (int i = 0; i < 50_000; i++) box(i);
        pause();
        box(777_777);

        Thread contender = new Thread(Edited::contend, "contender");
        synchronized (LOCK) {
            contender.start();
            while (contender.getState() != Thread.State.BLOCKED) Thread.yield();
            pause();
        }
        contender.join();

        try {
            System.out.println(Swapped.run());
        } catch (NoSuchMethodError e) {
            System.out.println("the old frame's callee is gone");
        }
        System.out.println(Swapped.run());
        System.out.println(Arrays.toString(Arrays.stream(Swapped.class.getDeclaredMethods()).map(it -> it.getName()).sorted().toArray()));
    }
}
