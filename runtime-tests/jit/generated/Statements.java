/** Blocks, control flow and arithmetic statements. Each statement and each brace of a block has its own line. */
final class Statements {
    private static final String[] CAUGHT = {"RuntimeException", "RuntimeException", "RuntimeException", "Failure",
        "ClassCastException", "NullPointerException", "IndexOutOfBoundsException", "ArithmeticException"};

    private final Method method;
    private final Dice dice;
    private int nesting;

    Statements(Method method) {
        this.method = method;
        this.dice = method.dice;
    }

    /** A few statements. Most of what they declare is read afterwards, so that a wrong value shows. */
    String some(int depth) {
        int constants = method.scope.constants.size(), places = method.scope.places.size();
        StringBuilder text = new StringBuilder();
        for (int count = 1 + dice.below(2) + dice.below(2); count > 0; count--) text.append(any(depth));
        return text + method.objects.observeSince(constants, places);
    }

    String block(int depth) { return method.scope.nested(1, () -> "{\n" + some(depth) + "}\n"); }

    String conditionalBlock(int depth) { return method.scope.nested(0, () -> block(depth)); }

    String any(int depth) {
        // Some idioms hold statements at any depth, so a taste for them could nest them without end.
        String text = ++nesting > 12 ? record("19") : choose(depth);
        nesting--;
        return text;
    }

    private String choose(int depth) {
        if (method.isIdiomatic ? !dice.oneIn(3) : dice.oneIn(16)) return method.idioms.any(depth);
        if (method.isLean ? !dice.oneIn(4) : !method.isNumeric && dice.oneIn(2)) return method.objects.any(depth);
        boolean mayNest = depth > 0;
        int below = depth - 1;
        return dice.<String>menu("statement")
            .add(method.isNumeric ? 12 : 3, this::assignment)
            .addIf(!method.isLean, method.isNumeric ? 1 : 3, this::call)
            .add(2, this::jump)
            .addIf(method.isNumeric, 1, this::arrayCopy)
            .addIf(mayNest, 4, () -> branch(below))
            .addIf(mayNest, 1, () -> selection(below))
            .addIf(mayNest, 2, () -> handler(below))
            .addIf(mayNest && method.loops.hasRoom(), 2, () -> method.loops.any(below))
            .add(method.isNumeric ? 2 : 6, () -> method.objects.any(depth))
            .roll();
    }

    /** Makes an int count towards the method's result. */
    String record(String number) {
        String sum = method.accumulator(Type.INT);
        return sum + (dice.oneIn(2) ? " += " : " = " + sum + " * 31 + ") + number + ";\n";
    }

    private String assignment() {
        Type type = method.numbers.anyType();
        String target = dice.<String>menu("target")
            .add(5, () -> method.accumulator(type))
            .add(method.isNumeric ? 5 : 1, () -> method.numbers.element(type))
            .add(1, () -> method.program.globals.number(type))
            .roll();
        return assignment(target, type);
    }

    String assignment(String target, Type type) {
        String operator = type.isReal() ? dice.pick("=", "+=", "*=") : dice.pick("=", "+=", "+=", "^=", "|=", "-=");
        return target + " " + operator + " " + Numbers.cast(type, method.numbers.value(type, 2)) + ";\n";
    }

    private String arrayCopy() {
        Type type = method.numbers.anyType();
        return "System.arraycopy(" + method.numbers.longArray(type) + ", k, " + method.numbers.longArray(type) + ", "
            + method.accumulator(Type.INT) + " & 7, n / 2);\n";
    }

    private String call() {
        Globals globals = method.program.globals;
        String counter = method.numbers.counter();
        return dice.<String>menu("call")
            .addIf(method.isKernel(), 4, () -> record(method.program.callee().call(method)))
            .add(1, () -> record(globals.operators() + "[" + dice.pick("0", "phase % 3", "k & 1", counter + " % 3")
                + "].apply(" + method.numbers.leaf(Type.INT) + ")"))
            .addIf(!method.constants().isEmpty(), 1, this::lambda)
            .add(2, this::tick)
            .roll();
    }

    /** A point at which the program's globals may change: inlined, behind a recursion, or behind a megamorphic call. */
    String tick() {
        method.program.newcomer();
        return switch (dice.below(4)) {
            case 0 -> "tick();\n";
            case 1 -> method.program.globals.tickers() + "[(fuse & 0xffff) % 3].run();\n";
            default -> "tickFrom(3);\n";
        };
    }

    private String lambda() {
        String name = dice.name("operator");
        return "Operator " + name + " = x -> x * k + shallow(" + dice.pickRecent(method.constants()) + ");\n"
            + record(name + ".apply(" + method.numbers.leaf(Type.INT) + ")");
    }

    private String jump() {
        Conditions conditions = method.conditions;
        return dice.<String>menu("jump")
            .addIf(method.scope.isInLoop(), 2, () -> "if (" + conditions.any(1) + ") continue;\n")
            .addIf(method.scope.isInLoop(), 2, () -> "if (" + conditions.seldom() + ") break;\n")
            .add(1, () -> "if (" + conditions.seldom() + ") return " + method.numbers.leaf(Type.INT) + ";\n")
            .add(2, this::failure)
            .roll();
    }

    private String failure() {
        return "if (" + method.conditions.seldom() + ") throw new Failure(" + method.references.any(0) + ");\n";
    }

    private String branch(int depth) {
        return "if (" + method.conditions.any(1) + ") " + conditionalBlock(depth)
            + (dice.oneIn(2) ? "else " + conditionalBlock(depth) : "");
    }

    private String selection(int depth) {
        String key = dice.pick("k", "phase", method.numbers.counter() + " & 3");
        return "switch (" + key + ") {\ncase 1 -> " + conditionalBlock(depth)
            + "case " + dice.pick("0", "2", "2, 3", "1000") + " -> " + conditionalBlock(0)
            + (dice.oneIn(2) ? "default -> " + conditionalBlock(0) : "") + "}\n";
    }

    private String handler(int depth) {
        String body = method.scope.nested(1, () -> "try {\n" + some(depth) + (dice.oneIn(3) ? failure() : "") + "}\n");
        if (dice.oneIn(4)) return body + "finally " + block(0);
        String caught = dice.pick(CAUGHT), name = dice.name("e");
        String note = record(caught.equals("Failure") ? "shallow(" + name + ".payload)" : "11");
        return body + "catch (" + caught + " " + name + ") {\n" + note
            + (dice.oneIn(2) ? method.scope.nested(0, () -> any(0)) : "") + "}\n"
            + (dice.oneIn(5) ? "finally " + block(0) : "");
    }
}
