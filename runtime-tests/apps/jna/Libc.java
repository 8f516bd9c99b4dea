import com.sun.jna.*;
import com.sun.jna.ptr.*;
import java.util.*;

public class Libc {
    public interface Comparison extends Callback {
        int compare(Pointer a, Pointer b);
    }

    public interface Start extends Callback {
        Pointer run(Pointer argument);
    }

    @Structure.FieldOrder({"quotient", "remainder"})
    public static class Division extends Structure implements Structure.ByValue {
        public long quotient, remainder;
    }

    public interface C extends Library {
        void qsort(Pointer base, long count, long size, Comparison comparison);
        Division ldiv(long dividend, long divisor);
        int snprintf(byte[] buffer, long size, String format, Object... values);
        int open(String path, int flags) throws LastErrorException;
        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);
        int pthread_join(long thread, PointerByReference result);
    }

    static native double ldexp(double value, int exponent);

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        int[] numbers = new Random(1).ints(3000).toArray();
        Memory memory = new Memory(4 * numbers.length);
        memory.write(0, numbers, 0, numbers.length);
        c.qsort(memory, numbers.length, 4, (a, b) -> Integer.compare(a.getInt(0), b.getInt(0)));
        System.out.println(Arrays.hashCode(memory.getIntArray(0, numbers.length)) + " " + c.ldiv(1L << 40, 1000).remainder);
        byte[] text = new byte[64];
        c.snprintf(text, text.length, "%s %ld %.3f", "pi", 1L << 40, Math.PI);
        System.out.println(Native.toString(text));
        try {
            c.open("missing", 0);
        } catch (LastErrorException e) {
            System.out.println("errno " + e.getErrorCode());
        }
        Start start = argument -> {
            System.gc();
            return argument.share(1);
        };
        var thread = new LongByReference();
        var result = new PointerByReference();
        c.pthread_create(thread, null, start, new Pointer(41));
        c.pthread_join(thread.getValue(), result);
        java.lang.ref.Reference.reachabilityFence(start);
        Native.register(Libc.class, "c");
        System.out.println(Pointer.nativeValue(result.getValue()) + " " + ldexp(1.5, 10));
    }
}
