import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Dumps a heap of known contents, and then exhausts it twice. */
public class Subject {
    static class Base {
        long wide = -1L << 40;
        Object next;
    }

    static final class Sample extends Base {
        static double ratio = 0.75;
        boolean flag = true;
        byte small = -7;
        char letter = '\u20ac';
        short medium = -300;
        int number;
        float fraction = 1.5f;
        String text = "gr\u00fc\u00dfe";
        char[] letters = {'a', '\u4e16'};
        long[] large = new long[200_000];
        Object[] objects = {this, null, int.class};

        Sample(int number) {
            this.number = number;
            large[199_999] = 1L << 50 | number;
        }
    }

    record Ballast(byte[] bytes) {}

    static Sample held;

    public static void main(String[] args) throws Exception {
        held = new Sample(1);
        held.next = new Sample(2);
        Sample local = new Sample(3);
        new Sample(4);
        HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        bean.dumpHeap("live.hprof", true);
        try {
            bean.dumpHeap("live.hprof", true);
        } catch (IOException e) {
            System.out.println("an existing file is left alone: " + local.number);
        }
        for (int round = 0; round < 2; round++) {
            try {
                List<Ballast> list = new ArrayList<>();
                while (true) list.add(new Ballast(new byte[10_000]));
            } catch (OutOfMemoryError e) {
                System.out.println("went on");
            }
        }
    }
}
