// A stream processor that keeps a sliding window: every fourth event joins a linked queue, and dies of old age at its
// other end. Payloads have many sizes, and the latest event of each key is also held weakly.
// The arguments are megabytes of live data and millions of events.
// vm: -Xmx3g
// args: 1000 40
// sources: harness/Stalls.java
// timeout: 600
import java.lang.ref.WeakReference;
import java.util.LinkedList;

public class EventWindow {
    record Event(long time, String topic, byte[] payload) {}

    static final int KEYS = 1 << 18;
    static final LinkedList<Event> WINDOW = new LinkedList<>();
    static final WeakReference<?>[] LATEST = new WeakReference<?>[KEYS];
    static long random = 1;

    /** About 440 bytes, with its link in the queue. */
    static Event next() {
        random = random * 6364136223846793005L + 1442695040888963407L;
        int size = (random >>> 58) == 0 ? 4000 + (int) (random >>> 20 & 8191) : 16 + (int) (random >>> 20 & 255);
        return new Event(random >>> 30, "topic-" + (random >>> 50), new byte[size]);
    }

    static void keep(Event event) {
        WINDOW.addLast(event);
        if (event.time % 8 == 0) LATEST[(int) (event.time / 8 % KEYS)] = new WeakReference<>(event);
    }

    public static void main(String[] args) {
        int length = Integer.parseInt(args[0]) * 2400, batches = Integer.parseInt(args[1]) * 10_000;
        while (WINDOW.size() < length) keep(next());

        Event[] inFlight = new Event[256];
        long checksum = 0;
        Stalls stalls = new Stalls(batches);
        for (int batch = 0; batch < batches; batch++) {
            for (int number = 0; number < 100; number++) {
                Event event = inFlight[(batch + number) % inFlight.length] = next();
                if (number % 4 != 0) continue;
                keep(event);
                checksum += WINDOW.removeFirst().payload.length;
            }
            stalls.endBatch();
        }
        System.out.println("checksum: " + checksum + ", events: " + WINDOW.size());
        stalls.report();
    }
}
