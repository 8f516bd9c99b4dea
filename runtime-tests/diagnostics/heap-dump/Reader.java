import java.io.File;
import java.util.Comparator;
import java.util.List;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Reads the dumps back with VisualVM's library. */
public class Reader {
    static String describe(Object value) {
        if (value instanceof PrimitiveArrayInstance array) {
            return array.getLength() + " ending in " + array.getValues().get(array.getLength() - 1);
        }
        if (value instanceof ObjectArrayInstance array) {
            return array.getValues().stream().map(Reader::describe).toList().toString();
        }
        return value instanceof Instance instance ? instance.getJavaClass().getName() : String.valueOf(value);
    }

    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File("live.hprof"));
        JavaClass samples = heap.getJavaClassByName("Subject$Sample");
        System.out.println(samples.getSuperClass().getName() + " " + samples.getValueOfStaticField("ratio"));
        System.out.println(describe(samples.getClassLoader()));
        List<Instance> instances = samples.getInstances();
        for (Instance sample : instances.stream().sorted(Comparator.comparing(it -> (Integer) it.getValueOfField("number"))).toList()) {
            for (String field : "number wide next flag small letter medium fraction letters large objects".split(" ")) {
                System.out.print(field + "=" + describe(sample.getValueOfField(field)) + " ");
            }
            System.out.println(describe(((Instance) sample.getValueOfField("text")).getValueOfField("value")));
            for (GCRoot root : heap.getGCRoots(sample)) {
                if (!(root instanceof JavaFrameGCRoot frame)) continue;
                StackTraceElement[] trace = frame.getThreadGCRoot().getStackTrace();
                System.out.println("a local of the thread in " + trace[trace.length - 1]);
            }
            System.out.println("reachable: " + (sample.getNearestGCRootPointer() != null));
        }
        System.out.println(heap.getSystemProperties().getProperty("flavour"));
        Heap exhausted = HeapFactory.createHeap(new File(args[0]));
        System.out.println("full: " + (exhausted.getJavaClassByName("Subject$Ballast").getInstancesCount() > 1500));
    }
}
