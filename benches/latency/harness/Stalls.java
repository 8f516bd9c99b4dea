import java.util.Arrays;

/** Times batches of requests that take microseconds, so that a long batch shows how long the program was held up. */
final class Stalls {
    private final long[] times;
    private final long start = System.nanoTime();
    private long last = start;
    private int count;

    Stalls(int batches) {
        times = new long[batches];
    }

    void endBatch() {
        long now = System.nanoTime();
        times[count++] = now - last;
        last = now;
    }

    void report() {
        Arrays.sort(times);
        System.err.println("kernel-ms: longest-stall " + times[count - 1] / 1e6);
        System.err.println("kernel-ms: tenth-longest-stall " + times[count - 10] / 1e6);
        System.err.println("steady-ms: " + (last - start) / 1_000_000);
        for (int share = 10; share <= count; share *= 10) {
            System.err.println("one-in: " + share + " " + times[count - count / share] / 1e6);
        }
    }
}
