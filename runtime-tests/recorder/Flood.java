import java.nio.file.Path;
import java.util.IntSummaryStatistics;
import jdk.jfr.*;
import jdk.jfr.consumer.*;

/** Writes numbered events of a kilobyte each: as many as it is told, or with no number until its recording has ended. */
public class Flood extends Event {
    int number;
    String text = "a text that recurs ".repeat(6) + "and has a kilobyte".repeat(50);

    public static void main(String[] args) throws Exception {
        Recording recording = FlightRecorder.getFlightRecorder().getRecordings().get(0);
        int count = args.length > 0 ? Integer.parseInt(args[0]) : Integer.MAX_VALUE;
        for (int number = 0; number < count && recording.getState() == RecordingState.RUNNING; number++) {
            Flood event = new Flood();
            event.number = number;
            event.commit();
        }
        Path file = Path.of("flood.jfr");
        if (args.length > 0) recording.dump(file);
        // Once it has been copied to its file, a recording is closed.
        while (args.length == 0 && recording.getState() != RecordingState.CLOSED) Thread.sleep(10);

        IntSummaryStatistics numbers = new IntSummaryStatistics();
        for (RecordedEvent event : RecordingFile.readAllEvents(file)) {
            boolean isWhole = event.hasField("number") && event.getStackTrace() != null && event.getThread() != null;
            if (isWhole && event.getString("text").length() > 1000) numbers.accept(event.getInt("number"));
        }
        System.out.println(numbers.getMin() + " " + numbers.getMax() + " " + numbers.getCount());
    }
}
