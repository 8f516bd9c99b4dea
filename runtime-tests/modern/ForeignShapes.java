// Downcalls into upcalls, so that every way of passing a value is taken in both directions; and threads that C starts.
// jdk: 25-
// vm: --enable-native-access=ALL-UNNAMED
// modes: default int comp
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;

public class ForeignShapes {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofAuto();

    static MethodHandle roundTrip(MethodHandle target, FunctionDescriptor descriptor) {
        return LINKER.downcallHandle(LINKER.upcallStub(target, descriptor, ARENA), descriptor);
    }

    static MethodHandle own(String name, FunctionDescriptor descriptor) throws ReflectiveOperationException {
        return MethodHandles.lookup().findStatic(ForeignShapes.class, name, descriptor.toMethodType());
    }

    static MemorySegment started(MemorySegment argument) {
        System.out.println("on a thread of C's: daemon " + Thread.currentThread().isDaemon() + ", argument " + argument.address());
        System.gc();
        return MemorySegment.ofAddress(argument.address() + 1);
    }

    static int nap(int millis) {
        java.util.concurrent.locks.LockSupport.parkNanos(millis * 1_000_000L);
        return Thread.currentThread().isVirtual() ? millis : -1;
    }

    public static void main(String[] args) throws Throwable {
        List<ValueLayout> scalars = List.of(JAVA_BYTE, JAVA_FLOAT, JAVA_SHORT, JAVA_DOUBLE, JAVA_CHAR, JAVA_INT, JAVA_BOOLEAN, JAVA_LONG);
        List<Object> values = List.of((byte) -3, 1.5f, (short) -300, -2.25, '\uffee', -70_000, true, Long.MIN_VALUE + 5);
        MemoryLayout[] many = Collections.nCopies(5, scalars).stream().flatMap(List::stream).toArray(MemoryLayout[]::new);
        List<Object> arguments = Collections.nCopies(5, values).stream().flatMap(List::stream).toList(), picked = new ArrayList<>();
        for (int index = 0; index < many.length; index += 3) {
            FunctionDescriptor descriptor = FunctionDescriptor.of(many[index], many);
            MethodType type = descriptor.toMethodType();
            picked.add(roundTrip(MethodHandles.permuteArguments(MethodHandles.identity(type.returnType()), type, index), descriptor).invokeWithArguments(arguments));
        }
        System.out.println(picked);

        for (MemoryLayout[] fields : new MemoryLayout[][] {{JAVA_BYTE, JAVA_BYTE, JAVA_BYTE}, {JAVA_FLOAT, JAVA_FLOAT}, {JAVA_FLOAT, JAVA_FLOAT, JAVA_FLOAT},
                {JAVA_DOUBLE, JAVA_DOUBLE}, {JAVA_LONG, JAVA_DOUBLE}, {JAVA_DOUBLE, JAVA_INT, JAVA_INT}, {JAVA_LONG, JAVA_LONG}, {JAVA_LONG, JAVA_DOUBLE, JAVA_LONG, JAVA_LONG}}) {
            StructLayout struct = MemoryLayout.structLayout(fields);
            MemorySegment value = ARENA.allocate(struct);
            for (int i = 0; i < value.byteSize(); i++) value.set(JAVA_BYTE, i, (byte) (i + 1));
            MethodHandle echo = roundTrip(MethodHandles.identity(MemorySegment.class), FunctionDescriptor.of(struct, struct));
            System.out.println(struct + ": " + Arrays.toString(((MemorySegment) echo.invoke(ARENA, value)).toArray(JAVA_BYTE)));
        }

        FunctionDescriptor start = FunctionDescriptor.of(ADDRESS, ADDRESS);
        MemorySegment id = ARENA.allocate(JAVA_LONG), result = ARENA.allocate(JAVA_LONG);
        LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow("pthread_create"), FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, ADDRESS, JAVA_LONG))
                .invoke(id, MemorySegment.NULL, LINKER.upcallStub(own("started", start), start, ARENA), 41L);
        LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow("pthread_join"), FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(id.get(JAVA_LONG, 0), result);
        System.out.println("joined: " + result.get(JAVA_LONG, 0));

        FunctionDescriptor unary = FunctionDescriptor.of(JAVA_INT, JAVA_INT);
        MethodHandle nap = roundTrip(own("nap", unary), unary);
        Thread.ofVirtual().start(() -> {
            try {
                System.out.println("parked under C: " + nap.invoke(3));
            } catch (Throwable t) {
                System.out.println(t);
            }
        }).join();

        Arena shared = Arena.ofShared();
        MemorySegment segment = shared.allocate(1 << 20);
        java.util.concurrent.CountDownLatch hot = new java.util.concurrent.CountDownLatch(300);
        Thread reader = Thread.ofPlatform().start(() -> {
            try {
                for (long sum = 0; sum == 0; hot.countDown()) for (int i = 0; i < 1 << 20; i += 256) sum += segment.get(JAVA_LONG, i);
            } catch (IllegalStateException e) {
                System.out.println("closed under a reader");
            }
        });
        hot.await();
        shared.close();
        reader.join();
    }
}
