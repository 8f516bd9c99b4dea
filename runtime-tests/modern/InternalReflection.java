// Reflection on the JDK's internal classes, before anything has used a method handle, checks what it always does.
// jdk: 21-
// vm: --add-opens java.base/java.util=ALL-UNNAMED --add-opens java.base/java.lang=ALL-UNNAMED
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.util.Locale;

public class InternalReflection {
    static void make(Constructor<?> constructor, Object... arguments) {
        try {
            constructor.setAccessible(true);
            System.out.println(constructor.newInstance(arguments));
        } catch (ReflectiveOperationException | RuntimeException e) {
            System.out.println(e.getClass());
            if (e instanceof InvocationTargetException) System.out.println(e.getCause().getClass());
        }
    }

    enum Side { LEFT, RIGHT }

    static void fail() { throw new IllegalStateException(); }

    public static void main(String[] args) throws Exception {
        System.out.println(String.format(Locale.GERMANY, "%,.2f", 1234.5));
        System.out.println(java.util.EnumSet.complementOf(java.util.EnumSet.of(Side.LEFT)));
        Constructor<?> list = Class.forName("java.util.Arrays$ArrayList").getDeclaredConstructor(Object[].class);
        Constructor<?> ofAbstract = Class.forName("java.lang.AbstractStringBuilder").getDeclaredConstructor();
        Constructor<?> ofEnum = Class.forName("java.util.Comparators$NaturalOrderComparator").getDeclaredConstructors()[0];
        make(list, (Object) new Object[] {1, 2});
        make(list, (Object) null);
        make(list, "no array");
        make(list);
        make(ofAbstract);
        make(ofEnum, "OTHER", 1);
        try {
            InternalReflection.class.getDeclaredMethod("fail").invoke(null);
        } catch (InvocationTargetException e) {
            for (StackTraceElement frame : e.getCause().getStackTrace()) System.out.println(frame);
        }
    }
}
