import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

public class Limited {
    public static void main(String[] args) throws Exception {
        CountDownLatch end = new CountDownLatch(1);
        List<Thread> threads = new ArrayList<>();
        Runnable await = () -> {
            try {
                end.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
        try {
            while (true) {
                Thread thread = new Thread(null, await, "large", 200 << 20);
                thread.start();
                threads.add(thread);
            }
        } catch (OutOfMemoryError e) {
            System.out.println("result: " + e.getMessage());
        }
        end.countDown();
        for (Thread thread : threads) thread.join();
        Thread later = new Thread(() -> System.out.println("result: a later thread runs, with " + new byte[40 << 20].length));
        later.start();
    }
}
