// What one concurrent cycle does with references, finalizers and classes.
// vm: -Xmx200m -XX:+ExplicitGCInvokesConcurrent -XX:+UseSerialGC
// modes: default cycles
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.IntSupplier;

public class ConcurrentReferences {
    static final BlockingQueue<String> SEEN = new LinkedBlockingQueue<>();
    static volatile Object held;
    static Busy busy;

    /** Its finalizer must find its references as it left them. */
    static final class Owner {
        final Object self = this, part = new Object();
        final WeakReference<Object> weak = new WeakReference<>(part);
        final SoftReference<Object> soft = new SoftReference<>(new Object());

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            SEEN.add("weak " + (weak.get() == part) + ", soft " + (soft.get() != null));
        }
    }

    static final class Busy {
        volatile Object slot;
        Object neighbour = new Owner();
    }

    static void finalizeBesideStores() throws InterruptedException {
        busy = new Busy();
        System.gc();
        busy.neighbour = null;
        Thread storer = new Thread(() -> {
            while (!Thread.interrupted()) busy.slot = busy;
        });
        storer.start();
        // A cycle that was under way already may have seen the object alive, but the second has not.
        System.gc();
        System.gc();
        System.out.println(SEEN.take());
        storer.interrupt();
    }

    static void dropLargeArray() {
        held = new byte[1 << 20];
        WeakReference<Object> watcher = new WeakReference<>(held);
        System.gc();
        held = null;
        System.gc();
        System.out.println("large array cleared: " + (watcher.get() == null));
    }

    /** Each receiver's class dies while the profile of the call names it. */
    static long callShortLivedClasses() {
        long sum = 0;
        for (int round = 0; round < 40; round++) {
            int number = round;
            ClassLoader loader = new URLClassLoader(new URL[0]);
            Object proxy = Proxy.newProxyInstance(loader, new Class<?>[] {IntSupplier.class}, (self, method, none) -> number);
            for (int call = 0; call < 500; call++) sum += ((IntSupplier) proxy).getAsInt();
            if (round % 4 == 3) System.gc();
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        finalizeBesideStores();
        dropLargeArray();
        System.out.println(callShortLivedClasses());
    }
}
