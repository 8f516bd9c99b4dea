// An agent that rewrites a class as it loads and again while it is hot, and the beans that a monitoring agent reads.
import java.lang.instrument.*;
import java.lang.management.*;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.concurrent.*;

public class Watcher implements ClassFileTransformer {
    static class Subject { static String word() { return "word-a"; } }

    static Instrumentation instrumentation;
    static volatile String replacement = "word-b";

    public static void premain(String options, Instrumentation given) {
        System.out.println("premain " + options);
        (instrumentation = given).addTransformer(new Watcher(), true);
    }

    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
        if (!"Watcher$Subject".equals(name)) return null;
        return new String(file, StandardCharsets.ISO_8859_1).replace("word-a", replacement).getBytes(StandardCharsets.ISO_8859_1);
    }

    static String hot() {
        String word = null;
        for (int i = 0; i < 200_000; i++) word = Subject.word();
        return word;
    }

    public static void main(String[] args) throws Exception {
        System.out.println(hot());
        replacement = "word-c";
        instrumentation.retransformClasses(Subject.class, java.util.ArrayList.class);
        System.out.println(hot() + " " + (instrumentation.getObjectSize(new long[10]) >= 80));

        BlockingQueue<String> notices = new LinkedBlockingQueue<>();
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((javax.management.NotificationEmitter) collector).addNotificationListener((notice, unused) -> notices.add(notice.getType()), null, null);
        }
        System.gc();
        System.out.println(notices.take() + " " + ManagementFactory.getRuntimeMXBean().getManagementSpecVersion());
        System.out.println(ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).getVMOption("ObjectAlignmentInBytes").getValue());
        synchronized (Watcher.class) {
            ThreadInfo own = ManagementFactory.getThreadMXBean().getThreadInfo(new long[] {Thread.currentThread().getId()}, true, true)[0];
            System.out.println(own.getThreadName() + " " + own.getThreadState() + " " + own.getLockedMonitors()[0].getLockedStackFrame().getMethodName());
        }
        System.out.println(ManagementFactory.getPlatformMBeanServer().queryNames(new javax.management.ObjectName("java.lang:type=Threading"), null));
    }
}
