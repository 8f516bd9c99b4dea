import java.nio.file.*;
import java.time.Instant;
import jdk.jfr.consumer.*;

public class Follower {
    public static void main(String[] args) throws Exception {
        Path path = Path.of(args[0]);
        if (!Files.isDirectory(path)) {
            var numbers = RecordingFile.readAllEvents(path).stream().filter(it -> it.hasField("number")).mapToInt(it -> it.getInt("number")).summaryStatistics();
            System.out.println("newest " + numbers.getMax() + ", the oldest are gone: " + (numbers.getMin() > 400) + ", within the limit: " + (Files.size(path) <= 2 << 20));
            return;
        }
        try (EventStream stream = EventStream.openRepository(path)) {
            stream.setStartTime(Instant.EPOCH);
            stream.onEvent("Line", line -> {
                RecordedStackTrace trace = line.getStackTrace();
                System.out.println(line.getString("text") + ", frames: " + trace.getFrames().size() + ", cut short: " + trace.isTruncated());
                stream.close();
            });
            stream.start();
        }
    }
}
