import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.charset.StandardCharsets;

/** A class overrides an interface's method with a protected one, as separate compilation can bring about. */
public class WeakerOverride {
    interface Named {
        default String name() { return "default"; }
    }

    static class Base implements Named {}

    /** Its method is renamed to `name` before it is defined. */
    static class Derived extends Base {
        protected String eman() { return "protected"; }
    }

    static String byClass(Base base) { return base.name(); }

    static final MethodHandle NAME = findName();

    static MethodHandle findName() {
        try {
            return MethodHandles.lookup().findVirtual(Base.class, "name", MethodType.methodType(String.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static String byHandle(Base base) throws Throwable { return (String) NAME.invokeExact(base); }

    static String byInterface(Named named) {
        try {
            return named.name();
        } catch (IllegalAccessError e) {
            return "IllegalAccessError";
        }
    }

    public static void main(String[] args) throws Throwable {
        String file;
        try (InputStream in = WeakerOverride.class.getResourceAsStream("WeakerOverride$Derived.class")) {
            file = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("eman", "name");
        }
        Class<?> derived = MethodHandles.lookup().defineClass(file.getBytes(StandardCharsets.ISO_8859_1));
        Base[] receivers = {new Base(), (Base) derived.getDeclaredConstructor().newInstance()};
        int length = 0;
        for (int i = 0; i < 40_000; i++) length += byClass(receivers[i & 1]).length();
        // Only a few calls: HotSpot's compilers, unlike its interpreter, refuse this one.
        for (int i = 0; i < 20; i++) length += byHandle(receivers[i & 1]).length();
        System.out.println(length);
        for (Base receiver : receivers) System.out.println(byClass(receiver) + " " + byInterface(receiver));
    }
}
