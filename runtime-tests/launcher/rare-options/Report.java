// Reports on the one thing that its first argument names.
import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;

public class Report {
    public static void main(String[] args) throws Exception {
        try {
            System.out.println(report(args));
        } catch (OutOfMemoryError | NullPointerException e) {
            System.out.println(e);
        }
    }

    static Object report(String[] args) throws Exception {
        Runtime runtime = Runtime.getRuntime();
        switch (args[0]) {
            case "echo": return args[1];
            case "module": return Class.forName(args[1]).getModule();
            case "processors": return runtime.availableProcessors();
            case "direct": return ByteBuffer.allocateDirect(2 << 20);
            case "heap": return "about " + Math.round(runtime.maxMemory() / (double) (64 << 20)) * 64 + "m";
            case "null": return System.getProperty("absent").length();
            case "inputs": return ManagementFactory.getRuntimeMXBean().getInputArguments();
            case "exhaust": return new long[64 << 20].length;
            case "flood":
                while (!System.out.checkError()) System.out.println("more");
                System.err.println("a closed pipe is an error, not a signal");
                return "";
            case "child": return new ProcessBuilder("sh", "-c", "kill -PIPE $$").start().waitFor();
            default:
                runtime.addShutdownHook(new Thread(() -> System.out.println("hook ran")));
                new File("ready").createNewFile();
                Thread.sleep(30_000);
                return "not stopped";
        }
    }
}
