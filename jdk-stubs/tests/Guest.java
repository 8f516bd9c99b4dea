// What host.c and the JDK's launcher run.
import java.lang.management.ManagementFactory;

public class Guest {
    static native int twice(int n);

    /** Busy enough to be compiled and to collect. */
    static long work(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += new StringBuilder().append(i).length() + new int[i % 200].length;
        return sum + twice(rounds);
    }

    static int recurse(int depth) { return recurse(depth + 1) + 1; }

    static String describe() {
        var options = ManagementFactory.getRuntimeMXBean().getInputArguments().stream().filter(it -> it.startsWith("-"));
        boolean isOpen = String.class.getModule().isOpen("java.lang", Guest.class.getModule());
        return Thread.currentThread().getName() + " " + System.getProperty("greeting") + " " + isOpen + options.toList();
    }

    static void linger() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("shutdown hook")));
        new Thread(() -> {
            try { Thread.sleep(100); } catch (InterruptedException e) { throw new AssertionError(e); }
            System.out.println("last thread");
        }).start();
    }

    public static void main(String[] args) {
        System.out.println(describe() + " " + String.join("|", args));
        System.err.println("on " + System.getProperty("java.vm.name") + " in " + System.getProperty("java.home"));
        linger();
        throw new IllegalStateException();
    }
}
