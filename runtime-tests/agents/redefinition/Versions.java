// The test passes each of these off as the first of its series, whose name is as long.
import java.lang.annotation.*;
import java.util.function.Supplier;

@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD, ElementType.FIELD, ElementType.PARAMETER, ElementType.TYPE_USE})
@interface Label {
    String value();
    double[] weights() default {};
    ElementType kind() default ElementType.TYPE;
}

@Label("first class")
class Meter1 {
    static int made;
    @Label("first field") final int base = ++made;

    static int rate() { return 1; }

    @Label(value = "first method", weights = {0.0, 1.5})
    int read(@Label("first parameter") int extra) { return base + extra; }

    static String around(Runnable action) {
        action.run();
        try {
            throw new IllegalStateException("first " + made);
        } catch (IllegalStateException e) {
            Supplier<String> late = () -> "lambda one";
            int walked = StackWalker.getInstance().walk(frames -> frames.findFirst()).get().getLineNumber();
            int thrown = e.getStackTrace()[0].getLineNumber();
            // HotSpot's walker knows no lines in obsolete code.
            return e.getMessage() + " at " + thrown + " " + (walked == thrown + 3 || walked == -1) + ", " + late.get();
        }
    }
}

@Label(value = "second class", kind = ElementType.FIELD)
class Meter2 {
    static int made;
    @Label("second field") final int base = made += 100;

    static String around(Runnable action) {
        Supplier<String> late = () -> "lambda two";
        try {
            return "second " + StackWalker.getInstance().walk(frames -> frames.findFirst()).get().getLineNumber() + 1 / rate();
        } finally {
            action.run();
            System.out.println(late.get());
        }
    }

    @Label(value = "second method", weights = {2.5, Double.NaN})
    int read(@Label("second parameter") int extra) throws ArithmeticException { return base * 1000 + extra; }

    static int rate() { return 2; }
}

interface Greeter1 { default String greet() { return "hello"; } }
interface Greeter2 { default String greet() { return "good day"; } }

class Shape1 { int sides; void draw() {} }
class Shape2 { int sides, corners; void draw() {} }
class Shape3 { int sides; void draw() {} void erase() {} }
class Shape4 { int sides; }
class Shape5 { int sides; final void draw() {} }
class Shape6 implements Cloneable { int sides; void draw() {} }
final class Shape7 { int sides; void draw() {} }
class Shape8 { int sides; void draw() {} class Part {} }

class Motto { static String text() { return "<alpha>"; } }
