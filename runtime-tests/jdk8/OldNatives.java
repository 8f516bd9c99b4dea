// What only JDK 8 leaves to the VM: sun.misc.Unsafe, anonymous classes, doPrivileged, interrupts, references, sockets.
// jdk: 8
import java.io.*;
import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.ref.*;
import java.lang.reflect.Field;
import java.net.*;
import java.nio.*;
import java.security.*;
import java.util.*;
import java.util.function.*;
import sun.misc.Unsafe;

public class OldNatives {
    interface Action { Object run() throws Throwable; }
    interface WithDefault { default Supplier<String> greeter() { return () -> "from " + getClass().getName(); } }
    static class Impl implements WithDefault {}
    public static class Template { public static Object constant() { return "placeholder"; } }

    private int number = 7;
    private Object link;

    static void check(String label, Action action) {
        try {
            System.out.println(label + ": " + action.run());
        } catch (Throwable t) {
            System.out.println(label + ": threw " + t);
        }
    }

    private int twice(int value) { return 2 * value + number; }

    static boolean mayRead() {
        try {
            return System.getProperty("user.home") != null;
        } catch (AccessControlException e) {
            return false;
        }
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        check("raw memory", () -> {
            long address = unsafe.reallocateMemory(unsafe.allocateMemory(8), 64), sum = 0;
            unsafe.setMemory(address, 64, (byte) 1);
            for (int i = 0; i < 100_000; i++) {
                unsafe.putShort(address + i % 30 * 2, (short) -i);
                sum += unsafe.getLong(address + i % 8 * 8) + unsafe.getByte(address + 3) + unsafe.getChar(address);
            }
            unsafe.freeMemory(address);
            return sum + " " + unsafe.allocateMemory(0) + " " + unsafe.addressSize();
        });
        check("negative size", () -> unsafe.allocateMemory(-1));
        check("atomics", () -> {
            OldNatives target = new OldNatives();
            long number = unsafe.objectFieldOffset(OldNatives.class.getDeclaredField("number")), link = unsafe.objectFieldOffset(OldNatives.class.getDeclaredField("link"));
            for (int i = 0; i < 100_000; i++) {
                if (!unsafe.compareAndSwapInt(target, number, i, i + 2)) unsafe.putOrderedInt(target, number, i + 1);
                Object old = unsafe.getAndSetObject(target, link, new int[] {i});
                if (unsafe.compareAndSwapObject(target, link, old, null)) return "swapped wrongly";
            }
            return target.number + " " + ((int[]) target.link)[0];
        });
        check("swapped copy", () -> ByteBuffer.allocateDirect(64).asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8}).get(7));
        check("patched constant", () -> {
            byte[] file = sun.misc.IOUtils.readAllBytes(OldNatives.class.getResourceAsStream("OldNatives$Template.class"));
            Object[] patches = new Object[file[9]];
            patches[2] = Arrays.asList(1, 2);
            Class<?> made = unsafe.defineAnonymousClass(OldNatives.class, file, patches);
            return made.getMethod("constant").invoke(null) + " " + made.getName().replaceAll("/.*", "/") + " " + (made == Template.class);
        });
        check("private target", () -> ((IntUnaryOperator) new OldNatives()::twice).applyAsInt(4) + " " + new Impl().greeter().get());
        check("caller-sensitive handle", () -> MethodHandles.lookup().findStatic(Class.class, "forName", MethodType.methodType(Class.class, String.class)).invoke("OldNatives$Impl"));
        check("hot handle", () -> {
            MethodHandle max = MethodHandles.insertArguments(MethodHandles.lookup().findStatic(Math.class, "max", MethodType.methodType(int.class, int.class, int.class)), 0, 500);
            int sum = 0;
            for (int i = 0; i < 50_000; i++) sum += (int) max.invokeExact(i);
            return sum;
        });
        check("callers", () -> sun.reflect.Reflection.getCallerClass(0) + " " + sun.reflect.Reflection.getCallerClass(1));
        check("index", () -> (new int[2])[args.length + 5]);
        check("cast", () -> (String) (Object) 1);
        check("strings", () -> (new String("caf\u00e9 \u20ac").intern() == "caf\u00e9 \u20ac") + " " + int[][].class.getComponentType());
        check("interrupts", () -> {
            Thread unstarted = new Thread();
            unstarted.interrupt();
            Thread.currentThread().interrupt();
            return unstarted.isInterrupted() + " " + unstarted.isAlive() + " " + Thread.interrupted() + " " + Thread.interrupted();
        });
        check("interrupted sleep", () -> { Thread.currentThread().interrupt(); Thread.sleep(60_000); return "slept"; });
        check("references", () -> {
            ReferenceQueue<Object> queue = new ReferenceQueue<>();
            Set<Reference<?>> all = new HashSet<>();
            for (int round = 0; round < 5; round++) {
                for (int i = 0; i < 1000; i++) all.add(i % 2 == 0 ? new WeakReference<>(new Object(), queue) : new PhantomReference<>(new Object(), queue));
                System.gc();
            }
            while (!all.isEmpty()) all.remove(queue.remove());
            return "all queued";
        });
        check("sockets", () -> {
            try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress()); Socket client = new Socket(server.getInetAddress(), server.getLocalPort()); Socket peer = server.accept()) {
                client.setTcpNoDelay(true);
                client.getOutputStream().write(new byte[] {4, 5, 6});
                client.shutdownOutput();
                return peer.getInputStream().read() + " " + peer.getInputStream().available() + " " + client.getTcpNoDelay();
            }
        });
        check("missing zip", () -> new java.util.zip.ZipFile("absent.zip"));
        check("beans", () -> ManagementFactory.getRuntimeMXBean().getManagementSpecVersion() + " " + ManagementFactory.getRuntimeMXBean().getBootClassPath().contains("rt.jar")
                + " " + ManagementFactory.getThreadMXBean().getThreadInfo(Thread.currentThread().getId()).getThreadName()
                + " " + ManagementFactory.getPlatformMBeanServer().getAttribute(new javax.management.ObjectName("java.lang:type=Memory"), "Verbose"));
        check("checked exception", () -> AccessController.doPrivileged((PrivilegedExceptionAction<?>) () -> { throw new IOException("inside"); }));
        check("unchecked exception", () -> AccessController.doPrivileged((PrivilegedExceptionAction<?>) () -> { throw new IllegalStateException("inside"); }));
        check("privileges", () -> {
            Policy.setPolicy(new Policy() {
                public boolean implies(ProtectionDomain domain, Permission permission) { return domain.getCodeSource() != null; }
            });
            AccessControlContext powerless = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
            System.setSecurityManager(new SecurityManager());
            PrivilegedAction<Boolean> read = OldNatives::mayRead;
            PrivilegedAction<String> nested = () -> mayRead() + " " + AccessController.doPrivileged(read) + " " + mayRead();
            return mayRead() + " " + AccessController.doPrivileged(nested, powerless);
        });
    }
}
