// Memory segments, closing a shared scope under its readers, and the vector API.
// jdk: 17
// vm: --add-modules=jdk.incubator.foreign,jdk.incubator.vector
// javac: --add-modules=jdk.incubator.foreign,jdk.incubator.vector
import java.util.concurrent.CountDownLatch;
import jdk.incubator.foreign.*;
import jdk.incubator.vector.*;

public class Incubators {
    static volatile long sink;

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 3; round++) {
            ResourceScope scope = ResourceScope.newSharedScope();
            // Large enough that freeing it unmaps it.
            MemorySegment segment = MemorySegment.allocateNative(40 << 20, scope);
            CountDownLatch warm = new CountDownLatch(1);
            Thread reader = new Thread(() -> {
                try {
                    for (int pass = 0; ; pass++) {
                        long sum = 0;
                        for (int i = 0; i < 10_000; i++) sum += MemoryAccess.getIntAtIndex(segment, i);
                        sink = sum;
                        if (pass == 5) warm.countDown();
                    }
                } catch (IllegalStateException e) {
                    System.out.println("the reader saw the scope close");
                }
            });
            reader.start();
            warm.await();
            while (scope.isAlive()) {
                try {
                    scope.close();
                } catch (IllegalStateException stillInUse) {
                    Thread.yield();
                }
            }
            reader.join();
        }

        int[] numbers = {1, 2, 3, 4, 5, 6, 7, 8};
        IntVector vector = IntVector.fromArray(IntVector.SPECIES_256, numbers, 0);
        System.out.println(vector.mul(vector).reduceLanes(VectorOperators.ADD) + " " + (IntVector.SPECIES_PREFERRED.length() >= 2));
    }
}
