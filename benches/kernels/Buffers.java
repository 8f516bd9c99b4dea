// Binary data through ByteBuffer, VarHandle, Unsafe and streams.
// sources: harness/Kernels.java
// timeout: 300
import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.Field;
import java.nio.*;
import java.nio.charset.*;
import java.util.*;
import sun.misc.Unsafe;

public class Buffers {
    static final int N = 16384;
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
    static final Unsafe UNSAFE = unsafe();
    static byte[] data = new byte[N], chunk = new byte[N];
    static int[] cells = new int[N];
    static ByteBuffer heap = ByteBuffer.allocate(N), direct = ByteBuffer.allocateDirect(N);
    static long address = UNSAFE.allocateMemory(N);
    static CharBuffer chars = CharBuffer.allocate(N);

    static { new Random(4).nextBytes(data); }

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long heapRecords() throws Throwable {
        long sum = 0;
        ByteBuffer buffer = heap;
        for (int round = 0; round < 16; round++) {
            buffer.clear();
            for (int i = 0; i < 1000; i++) buffer.putInt(i + round).putLong(i * 31L).putShort((short) i).put((byte) round);
            buffer.flip();
            while (buffer.hasRemaining()) sum += buffer.getInt() + buffer.getLong() + buffer.getShort() + buffer.get();
        }
        return sum;
    }

    static long directRecords() throws Throwable {
        long sum = 0;
        ByteBuffer buffer = direct;
        for (int round = 0; round < 16; round++) {
            buffer.clear();
            for (int i = 0; i < 1000; i++) buffer.put((byte) round).putChar((char) i).putFloat(i + round).putLong(i * 31L);
            buffer.flip();
            while (buffer.hasRemaining()) sum += buffer.get() + buffer.getChar() + (int) buffer.getFloat() + buffer.getLong();
        }
        return sum;
    }

    static long directIndexedSum() throws Throwable {
        ByteBuffer buffer = direct.clear().put(data);
        int sum = 0;
        for (int round = 0; round < 32; round++) for (int i = 0; i < N; i += 4) sum += buffer.getInt(i) ^ round;
        return sum;
    }

    static long directBulk() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 5000; i++) {
            direct.clear().put(data, i, 64).flip().get(chunk, 0, 64);
            sum += chunk[i & 63];
        }
        return sum;
    }

    static long slices() throws Throwable {
        long sum = 0;
        for (int i = 0; i < 10000; i++) sum += ByteBuffer.wrap(data).position(i).slice().order(ByteOrder.LITTLE_ENDIAN).getInt(4);
        return sum;
    }

    static long viewHandle() throws Throwable {
        long hash = 0;
        for (int round = 0; round < 50; round++) for (int i = 0; i < N; i += 8) hash += (long) LONGS.get(data, i) >>> round;
        return hash;
    }

    static long elementHandle() throws Throwable {
        long sum = 0;
        for (int round = 0; round < 4; round++) {
            for (int i = 0; i < N; i++) INTS.setRelease(cells, i, i + round);
            for (int i = 0; i < N; i++) sum += (int) INTS.getAcquire(cells, i);
        }
        return sum;
    }

    static long unsafeOffHeap() throws Throwable {
        long sum = 0, base = address;
        for (int round = 0; round < 50; round++) {
            for (long at = 0; at < N; at += 8) UNSAFE.putLong(base + at, at + round);
            for (long at = 0; at < N; at += 8) sum += UNSAFE.getLong(base + at);
        }
        return sum;
    }

    static long dataStreams() throws Throwable {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(bytes));
        for (int i = 0; i < 1000; i++) { out.writeInt(i); out.writeLong(i * 77L); out.writeUTF("name"); }
        out.flush();
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()));
        long sum = 0;
        for (int i = 0; i < 1000; i++) sum += in.readInt() + in.readLong() + in.readUTF().length();
        return sum;
    }

    static byte[] text = "a line of plain text, as a log file has them\n".repeat(2000).getBytes(StandardCharsets.UTF_8);

    static long readLines() throws Throwable {
        BufferedReader reader = new BufferedReader(new InputStreamReader(new ByteArrayInputStream(text), StandardCharsets.UTF_8));
        long sum = 0;
        for (String line; (line = reader.readLine()) != null; ) sum += line.length();
        return sum;
    }

    /** Arguments, if any, name the kernels to run. */
    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "heapRecords", Buffers::heapRecords);
        Kernels.measure(args, "directRecords", Buffers::directRecords);
        Kernels.measure(args, "directIndexedSum", Buffers::directIndexedSum);
        Kernels.measure(args, "directBulk", Buffers::directBulk);
        Kernels.measure(args, "slices", Buffers::slices);
        Kernels.measure(args, "viewHandle", Buffers::viewHandle);
        Kernels.measure(args, "elementHandle", Buffers::elementHandle);
        Kernels.measure(args, "unsafeOffHeap", Buffers::unsafeOffHeap);
        Kernels.measure(args, "dataStreams", Buffers::dataStreams);
        Kernels.measure(args, "readLines", Buffers::readLines);
    }
}
