// A service whose old generation churns: each request makes garbage, and one in eight replaces a cached session.
// The arguments are megabytes of live data and millions of requests. It reports how long requests were held up.
// vm: -Xmx3g
// args: 1000 60
// sources: harness/Stalls.java
// timeout: 600
import java.util.concurrent.ConcurrentHashMap;

public class SessionCache {
    record Item(long id, String name, Item next) {}

    /** About 500 bytes in 14 objects, with its entry in the map. */
    record Session(int key, byte[] token, Item cart) {}

    static Session session(int key, long seed) {
        Item cart = null;
        for (int i = 0; i < 3; i++) cart = new Item(seed + i, "item-" + (seed + i), cart);
        byte[] token = new byte[180];
        token[key % token.length] = (byte) seed;
        return new Session(key, token, cart);
    }

    public static void main(String[] args) {
        int sessions = Integer.parseInt(args[0]) * 2000, batches = Integer.parseInt(args[1]) * 10_000;
        ConcurrentHashMap<Integer, Session> cache = new ConcurrentHashMap<>(2 * sessions);
        for (int key = 0; key < sessions; key++) cache.put(key, session(key, key));

        Object[] inFlight = new Object[512];
        long random = 1, checksum = 0;
        Stalls stalls = new Stalls(batches);
        for (int batch = 0; batch < batches; batch++) {
            for (int request = 0; request < 100; request++) {
                random = random * 6364136223846793005L + 1442695040888963407L;
                int key = (int) ((random >>> 33) % sessions);
                inFlight[key % inFlight.length] = new long[24];
                if ((random >>> 20) % 8 == 0) checksum += cache.put(key, session(key, random >>> 40)).cart().id();
            }
            stalls.endBatch();
        }
        System.out.println("checksum: " + checksum + ", sessions: " + cache.size());
        stalls.report();
    }
}
