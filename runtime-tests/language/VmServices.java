// What the class library learns from the VM about assertions, classes, packages, properties and its own threads.
// vm: -ea -da:VmServices$Quiet -Dcustom=first -Dcustom=second --add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/jdk.internal.reflect=ALL-UNNAMED
// javac: -parameters --add-exports=java.base/jdk.internal.reflect=ALL-UNNAMED
// jdk: 17
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import jdk.internal.reflect.ConstantPool;

public class VmServices {
    static class Quiet {}
    protected static class Guarded implements Cloneable {}
    private interface Secret { default String name() { return "default"; } private int own() { return 4; } }
    static abstract class Partial implements Secret, Runnable {}
    static class Whole extends Partial { public void run() {} }
    sealed interface Shape permits Dot {}
    record Dot(int x) implements Shape {}
    static class Broken { static { if (true) throw new IllegalStateException("broken"); } static void touch() {} }

    static void show(String label, Callable<Object> action) {
        try {
            Object result = action.call();
            System.out.println(label + ": " + (result instanceof Object[] array ? Arrays.deepToString(array) : result));
        } catch (Throwable t) {
            System.out.println(label + ": " + (t + " / " + t.getCause()).replaceAll("@\\p{XDigit}+", ""));
        }
    }

    static Object call(MethodHandle handle, Object... arguments) {
        try {
            return handle.invokeWithArguments(arguments);
        } catch (Throwable t) {
            return t.getClass();
        }
    }

    static void named(final int first, String... rest) {}

    public static void main(String[] args) throws Exception {
        show("assertions", () -> List.of(VmServices.class.desiredAssertionStatus(), Quiet.class.desiredAssertionStatus(),
                String.class.desiredAssertionStatus(), java.sql.Date.class.desiredAssertionStatus(), int.class.desiredAssertionStatus()));
        VmServices.class.getClassLoader().setClassAssertionStatus("VmServices$Guarded", false);
        show("directives", () -> List.of(VmServices.class.desiredAssertionStatus(), Quiet.class.desiredAssertionStatus(),
                Guarded.class.desiredAssertionStatus()));
        show("property", () -> System.getProperty("custom") + " " + System.getProperty("java.vm.specification.version"));
        show("clock", () -> Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 5_000);
        show("threads", () -> Thread.getAllStackTraces().keySet().stream().map(t -> t.getThreadGroup().getName() + "/" + t.getName())
                .filter(name -> name.matches(".*(main|Finalizer|Reference Handler)")).sorted().toList());
        show("package", () -> String.class.getPackage() + " " + Arrays.asList(Package.getPackages()).contains(List.class.getPackage()));

        Supplier<Object> lambda = () -> null;
        class Local {}
        for (Class<?> c : List.of(void.class, int[].class, Guarded.class, Guarded[][].class, Secret[].class, Local.class, Dot.class, Shape.class)) {
            show(c.getName(), () -> new Object[] {c.getModifiers(), c.getSuperclass(), c.getInterfaces(), c.getDeclaringClass(), c.getEnclosingMethod(),
                c.getNestHost(), c.getNestMembers().length, c.getPermittedSubclasses(), c.getRecordComponents(), c.getSigners(),
                c.getDeclaredFields(), c.getDeclaredConstructors(), c.getProtectionDomain() == VmServices.class.getProtectionDomain()});
        }
        Class<?> hiddenArray = Array.newInstance(lambda.getClass(), 0).getClass();
        show("hidden array", () -> hiddenArray.getName().replaceAll("\\d+/0x\\p{XDigit}+", "N") + " " + hiddenArray.isHidden());
        for (String name : List.of("[I", "[[Ljava.lang.String;", "[V", "int", "java/lang/String", "[Lmissing.Type;", "", "Ljava.lang.String;")) {
            show("forName " + name, () -> Class.forName(name));
        }
        show("parameters", () -> VmServices.class.getDeclaredMethod("named", int.class, String[].class).getParameters());
        show("failing initialiser", () -> Broken.class.getDeclaredMethod("touch").invoke(null));
        show("abstract", () -> Partial.class.getDeclaredConstructor().newInstance());
        show("private interface method", () -> Secret.class.getDeclaredMethod("own").invoke(new Whole()));
        show("reflective invokeExact", () -> MethodHandle.class.getMethod("invokeExact", Object[].class)
                .invoke(MethodHandles.zero(int.class), (Object) new Object[0]));

        MethodHandles.Lookup lookup = MethodHandles.lookup();
        for (Class<?> c : List.of(Secret.class, Partial.class, Whole.class)) {
            for (String name : List.of("name", "toString", "getClass", "run", "own")) {
                Class<?> result = name.equals("run") ? void.class : name.equals("own") ? int.class : name.equals("getClass") ? Class.class : String.class;
                show(c.getSimpleName() + "." + name, () -> {
                    MethodHandle handle = lookup.findVirtual(c, name, MethodType.methodType(result));
                    return lookup.revealDirect(handle) + " " + String.valueOf(call(handle, new Whole())).replaceAll("@.*", "") + " " + call(handle, (Object) null);
                });
            }
        }
        show("array clone", () -> call(lookup.findVirtual(String[].class, "clone", MethodType.methodType(Object.class)), (Object) args));
        show("static as virtual", () -> lookup.findVirtual(Broken.class, "touch", MethodType.methodType(void.class)));
        show("missing field", () -> lookup.findGetter(Dot.class, "y", int.class));
        show("record setter", () -> { Field x = Dot.class.getDeclaredField("x"); x.setAccessible(true); return lookup.unreflectSetter(x); });

        Method getPool = Class.class.getDeclaredMethod("getConstantPool");
        getPool.setAccessible(true);
        ConstantPool pool = (ConstantPool) getPool.invoke(Broken.class);
        for (int i = 1; i < pool.getSize(); i++) {
            int index = i;
            show("pool " + i, () -> switch (pool.getTagAt(index)) {
                case CLASS -> pool.getClassAt(index);
                case METHODREF -> pool.getMethodAt(index) + " " + pool.getClassRefIndexAt(index) + " " + pool.getNameAndTypeRefIndexAt(index)
                        + Arrays.toString(pool.getMemberRefInfoAt(index));
                case NAMEANDTYPE -> pool.getNameAndTypeRefInfoAt(index);
                case STRING -> pool.getStringAt(index);
                default -> pool.getUTF8At(index);
            });
        }
        show("pool zero", () -> pool.getIntAt(0));
        show("pool tag zero", () -> pool.getTagAt(0));
        show("pool bounds", () -> pool.getIntAt(pool.getSize()));
        show("pool type", () -> pool.getLongAt(1));
    }
}
