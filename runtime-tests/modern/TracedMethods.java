// jdk: 25-
// timeout: 180
// The recorder times and traces the methods that its settings name, in classes that are loaded before it starts and after.
import java.lang.annotation.*;
import java.nio.file.*;
import java.util.*;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

public class TracedMethods {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Watched {}

    static class Later {
        @Watched static void watched() {}
        static void unwatched() {}
    }

    static int timed(int value) {
        return value + 1;
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.MethodTiming").with("filter", "TracedMethods::timed").with("period", "endChunk");
            recording.enable("jdk.MethodTrace").with("filter", "@TracedMethods$Watched").withStackTrace();
            recording.start();
            int sum = 0;
            for (int i = 0; i < 5000; i++) sum = timed(sum);
            Later.watched();
            Later.unwatched();
            recording.stop();
            System.out.println(timed(sum));
            recording.dump(Path.of("traced.jfr"));
        }
        Set<String> lines = new TreeSet<>();
        for (RecordedEvent event : RecordingFile.readAllEvents(Path.of("traced.jfr"))) {
            if (!event.getEventType().getName().startsWith("jdk.Method")) continue;
            Object detail = event.hasField("invocations") ? event.getLong("invocations") : event.getStackTrace().getFrames().get(0).getMethod().getName();
            lines.add(event.getEventType().getName() + " " + event.<RecordedMethod>getValue("method").getName() + " " + detail);
        }
        Files.delete(Path.of("traced.jfr"));
        lines.forEach(System.out::println);
    }
}
