import java.lang.management.ManagementFactory;
import javax.management.ObjectName;
import jdk.jfr.*;

public class Guarded {
    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.setName("guarded");
            recording.start();
            System.out.println(recording.getState());
            ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmLog",
                    new Object[] {new String[] {"what=jfr=info", "output=recorder.log"}}, new String[] {String[].class.getName()});
            recording.stop();
        }
    }
}
