// The preview features of JDK 21 that need the VM: an instance main method, scoped values and foreign calls.
// jdk: 21
// javac: --enable-preview --release 21
// vm: --enable-preview --enable-native-access=ALL-UNNAMED
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;

public class Preview21 {
    static final ScopedValue<Integer> FACTOR = ScopedValue.newInstance();

    static double scale(int whole, double part) { return FACTOR.get() * (whole + part); }

    void main() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle ldiv = linker.downcallHandle(linker.defaultLookup().find("ldiv").get(),
                FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_LONG, JAVA_LONG));
        System.out.println(java.util.Arrays.toString(((MemorySegment) ldiv.invoke(Arena.ofAuto(), 47L, 5L)).toArray(JAVA_LONG)));

        FunctionDescriptor type = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT, JAVA_DOUBLE);
        try (Arena arena = Arena.ofShared()) {
            MethodHandle target = MethodHandles.lookup().findStatic(Preview21.class, "scale", type.toMethodType());
            MethodHandle scale = linker.downcallHandle(linker.upcallStub(target, type, arena), type);
            Thread.ofVirtual().start(() -> ScopedValue.where(FACTOR, 3).run(() -> {
                Thread.yield();
                try {
                    System.out.println(scale.invoke(2, 0.5));
                } catch (Throwable t) {
                    System.out.println(t);
                }
            })).join();
        }
    }
}
