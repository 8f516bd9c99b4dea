import java.nio.file.Path;
import java.util.*;
import jdk.jfr.consumer.*;

/** Says which of the things that an operator looks for are in the recording. */
public class Findings {
    static boolean within(RecordedEvent event, String classPrefix) {
        RecordedStackTrace trace = event.getStackTrace();
        return trace != null && trace.getFrames().stream().anyMatch(it -> it.getMethod().getType().getName().startsWith(classPrefix));
    }

    public static void main(String[] args) throws Exception {
        Set<String> found = new TreeSet<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of(args[0]))) {
            String name = event.getEventType().getName();
            boolean isMeant = switch (name) {
                case "jdk.ExecutionSample", "jdk.ObjectAllocationSample" -> within(event, "org.apache.jsp.orders_jsp");
                case "jdk.SocketWrite", "jdk.NativeMethodSample" -> within(event, "org.apache.tomcat.util.net");
                case "jdk.ThreadStart" -> event.getThread("thread").getJavaName().startsWith("http-nio");
                case "jdk.ThreadPark" -> within(event, "org.apache.tomcat.util.threads");
                case "jdk.GarbageCollection", "jdk.CPULoad", "jdk.ThreadCPULoad", "jdk.JVMInformation" -> true;
                default -> false;
            };
            if (isMeant) found.add(name);
        }
        found.forEach(System.out::println);
    }
}
