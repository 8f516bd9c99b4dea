// Packs records into a byte buffer, encodes and digests it, and reads it back.
// timeout: 300
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Base64;

public class Packets {
    static long run(int iteration) throws Exception {
        long sum = 0;
        for (int round = 0; round < 100; round++) {
            ByteBuffer out = ByteBuffer.allocate(15 * 4000);
            for (int i = 0; i < 4000; i++) out.put((byte) round).putShort((short) i).putInt(i * iteration).putDouble(i / 3.0);
            byte[] text = Base64.getEncoder().encode(out.array());
            sum += ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(text)).getLong();
            ByteBuffer in = ByteBuffer.wrap(Base64.getDecoder().decode(text));
            while (in.hasRemaining()) sum += in.get() + in.getShort() + in.getInt() + (long) in.getDouble();
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        int iterations = args.length > 0 ? Integer.parseInt(args[0]) : 20;
        long checksum = 0;
        long best = Long.MAX_VALUE;
        for (int i = 0; i < iterations; i++) {
            long start = System.nanoTime();
            checksum = checksum * 31 + run(i);
            long elapsed = System.nanoTime() - start;
            if (i >= iterations / 2) best = Math.min(best, elapsed);
        }
        System.out.println("checksum: " + checksum);
        System.err.println("steady-ms: " + best / 1000 / 1000.0);
    }
}
