// HotSpot 17 throws the error at some later safepoint, so each attempt waits for it.
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.*;

public class TruncatedMapping {
    static final int SIZE = 1 << 20;
    static volatile long sink;

    static void attempt(String name, Runnable access) throws InterruptedException {
        try {
            access.run();
            for (int i = 0; i < 20; i++) {
                System.gc();
                Thread.sleep(1);
            }
            System.out.println(name + ": no error");
        } catch (InternalError error) {
            System.out.println(name + ": " + error.getMessage().startsWith("a fault occurred"));
        }
    }

    static long sum(ByteBuffer buffer, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i += 8) sum += buffer.getLong(i);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        for (MapMode mode : new MapMode[] {MapMode.READ_WRITE, MapMode.PRIVATE}) {
            try (var file = new RandomAccessFile(Files.createTempFile(Path.of("."), "mapped", "").toFile(), "rw")) {
                file.setLength(SIZE);
                ByteBuffer buffer = file.getChannel().map(mode, 0, SIZE);
                file.setLength(0);
                attempt("get", () -> sink = buffer.get(SIZE / 2));
                attempt("get again", () -> sink = buffer.get(SIZE / 2));
                attempt("put", () -> buffer.putInt(SIZE - 4, 7));
                attempt("bulk get", () -> buffer.get(0, new byte[SIZE]));

                file.setLength(SIZE);
                for (int i = 0; i < 200; i++) sink = sum(buffer, 0, SIZE);
                file.setLength(SIZE / 2);
                attempt("hot loop", () -> sink = sum(buffer, SIZE / 2 - 64, SIZE / 2 + 8));

                // The pages that faulted are the file's again.
                file.seek(SIZE / 2);
                file.writeLong(42);
                System.out.println(buffer.getLong(SIZE / 2));
            }
        }
    }
}
