import java.io.*;

public class Served {
    static void tick() {}

    static void keepTicking() {
        while (true) {
            tick();
            java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
        }
    }

    public static void main(String[] args) throws Exception {
        Thread ticker = new Thread(Served::keepTicking, "ticker");
        ticker.setDaemon(true);
        ticker.start();
        System.out.println("ready");
        for (BufferedReader input = new BufferedReader(new InputStreamReader(System.in)); input.readLine() != null; ) {
            try {
                throw new SyncFailedException("on request");
            } catch (SyncFailedException e) {
                // The debugger's agent has seen it.
            }
        }
    }
}
