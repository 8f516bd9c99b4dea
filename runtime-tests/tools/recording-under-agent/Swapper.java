import java.lang.instrument.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class Swapper {
    static class Step extends Event {
        String text = "original";
    }

    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
        given.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
                if (!"Swapper$Step".equals(name)) return null;
                return new String(bytes, StandardCharsets.ISO_8859_1).replace("original", "replaced").getBytes(StandardCharsets.ISO_8859_1);
            }
        }, true);
    }

    public static void main(String[] args) throws Exception {
        new Step().commit();
        try (Recording recording = new Recording()) {
            recording.start();
            new Step().commit();
            instrumentation.retransformClasses(Step.class);
            new Step().commit();
            try {
                instrumentation.redefineClasses(new ClassDefinition(Step.class, Swapper.class.getResourceAsStream("Swapper$Step.class").readAllBytes()));
            } catch (UnsupportedOperationException refused) {
                // HotSpot does not add the members of an event class again.
                if (System.getProperty("java.vm.name").startsWith("rjvm")) throw refused;
            }
            new Step().commit();
            recording.dump(Path.of("steps.jfr"));
        }
        System.out.println(RecordingFile.readAllEvents(Path.of("steps.jfr")).stream().filter(it -> it.hasField("text")).map(it -> it.getString("text")).toList());
    }
}
