import jdk.jfr.*;

public class Writer {
    @Name("Line")
    static class Line extends Event {
        int number;
        String text;
    }

    static void write(int number, String text, int depth) {
        if (depth > 0) {
            write(number, text, depth - 1);
            return;
        }
        Line line = new Line();
        line.number = number;
        line.text = text;
        line.commit();
    }

    public static void main(String[] args) throws Exception {
        write(0, "first", 9);
        System.out.println(ProcessHandle.current().pid());
        System.in.read();
        // Each snapshot ends a chunk, so that the limit does not depend on how soon the recorder notices a full one.
        for (int number = 1; number <= 800; number++) {
            write(number, number + "x".repeat(10_000), 9);
            if (number % 50 == 0) FlightRecorder.getFlightRecorder().takeSnapshot().close();
        }
        System.out.println("written");
    }
}
