import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Loops. Each is a {@code for} whose body leaves the counter alone, so that it ends whatever the reducer removes. */
final class Loops {
    private final Method method;
    private final Dice dice;
    private final Scope scope;

    Loops(Method method) {
        this.method = method;
        this.dice = method.dice;
        this.scope = method.scope;
    }

    boolean hasRoom() { return scope.counters.size() < (method.isKernel() ? 2 : 1); }

    String any(int depth) {
        if (method.isNumeric && method.isKernel() && dice.oneIn(3)) return around(new MixedLanes(method)::body);
        Supplier<String> body = () -> method.isNumeric && !dice.oneIn(3) ? lanes() : method.statements.some(depth);
        boolean isLong = method.isKernel() && !scope.isInLoop();
        return dice.<String>menu("kind of loop")
            .add(8, () -> around(body))
            .addIf(isLong, 1, () -> around(() -> invariantBranch() + (dice.oneIn(2) ? body.get() : "")))
            .addIf(isLong, 1, () -> withFirstIteration(body))
            .addIf(isLong, 2, () -> around(() -> sideExit() + (dice.oneIn(2) ? lanes() : "")))
            .addIf(isLong, 1, () -> around(() -> lanes() + sideExit()))
            .addIf(isLong, 1, () -> around(() -> longCheck() + body.get()))
            .addIf(isLong, 2, () -> countingInLongs(() -> (dice.oneIn(3) ? longCheck() : "") + body.get()))
            .roll();
    }

    private String invariantBranch() {
        return "if (" + dice.pick(method.inputs.flag(), "k > 1", "(n & 1) == 0") + ") "
            + method.statements.conditionalBlock(0) + "else " + method.statements.conditionalBlock(0);
    }

    /** Leaves a search at some element, and notes where. The counter's part makes sure that it is sometimes left. */
    private String sideExit() {
        String counter = scope.counters.get(scope.counters.size() - 1);
        String found = "(int) " + method.numbers.element(method.numbers.anyType()) + dice.pick(" == k", " == 3", " == n");
        String test = dice.pick(found, found + " || " + counter + " == n - k - 3", counter + " + k == n - 5");
        return "if (" + test + ") {\n" + method.statements.record(counter)
            + dice.pick("break;\n", "break;\n", "return " + counter + ";\n") + "}\n";
    }

    private String withFirstIteration(Supplier<String> code) {
        String first = dice.name("first");
        return "boolean " + first + " = " + dice.pick("true", "true", "k > 1") + ";\n" + around(() ->
            "if (" + dice.pick("", "!") + first + ") " + method.statements.conditionalBlock(0)
            + first + " = false;\n" + (dice.oneIn(2) ? code.get() : ""));
    }

    /** Checks the range or the alignment of a {@code long} that follows the counter, as a memory segment does. */
    private String longCheck() {
        String scaled = dice.pick("# * 8L", "((long) # << 3)", "(long) #", "# * 12L", "(800 - # * 8L)");
        String base = method.inputs.wide("8", "16"), size = method.inputs.wide("1000", "1L << 40");
        String offset = "(" + scaled.replace("#", method.numbers.counter()) + " + " + base + ")";
        String leave = dice.pick("break;\n", "throw new Failure(null);\n");
        return switch (dice.below(3)) {
            case 0 -> method.statements.record("(int) java.util.Objects.checkIndex(" + offset + ", " + size + ")");
            case 1 -> "if (" + offset + dice.pick(" >= " + size, " > " + size, " < 0") + ") " + leave;
            default -> "if ((" + offset + " & " + (scaled.equals("(long) #") ? 1024 : 3) + ") != 0) " + leave;
        };
    }

    /** A counter that may overflow has a second test, which ends the loop soon after. */
    private String countingInLongs(Supplier<String> code) {
        String wide = dice.name("l"), i = dice.name("i");
        String base = dice.oneIn(3) ? "0L" : method.inputs.wide("0", "1L << 33", "-5");
        String header = dice.pick("# = $; # < $ + n; #++", "# = $ + n; # > $; #--",
            "# = $; # <= $ + n && # - $ < 99; #++", "# = $; # < $ + n && # - $ < 99; # += 2",
            "# = $ + n; # >= $ && # - $ > -99; # -= 3");
        // With its step in the test, a loop has an edge back to its head from each `continue`.
        String steppingEarly = "# = $; # < $ + n && #++ - $ < 99; ";
        return scope.nested(method.leastLimit / 3, () -> {
            method.iterations += scope.frequency;
            scope.counters.add(i);
            String lines = "for (long " + (dice.oneIn(4) ? steppingEarly : header) + ") {\n"
                + "int " + i + " = (int) (# - $);\n"
                + (dice.oneIn(2) ? method.accumulator(Type.LONG) + " += #;\n" : "");
            return lines.replace("#", wide).replace("$", base) + code.get() + "}\n";
        });
    }

    String around(Supplier<String> code) {
        boolean isLong = method.isKernel() && !scope.isInLoop();
        String i = dice.name("i");
        String limit = !isLong ? dice.pick("3", "(k & 3)", "4")
            : dice.pick("n", "n", "n", "n - 1", "n + 2", "" + (method.leastLimit + 3));
        int trips = isLong ? method.leastLimit : 2;
        Header header = dice.<Header>menu("loop")
            .add(8, () -> new Header(dice.pick("0", "0", "0", "1", "k & 3"), " < " + limit, "++", trips))
            .add(1, () -> new Header("0", dice.pick(" <= ", " + 2 < ") + limit, "++", trips - 2))
            .add(1, () -> new Header(limit, dice.pick(" > 0", " >= 0"), "--", trips))
            .add(1, () -> new Header(limit, " > 0", " -= 2", trips / 2))
            .add(1, () -> new Header("0", " < " + limit, dice.pick(" += 2", " += 3", " += (k & 1) + 1"), trips / 3))
            .addIf(isLong && method.isNumeric, 1, () -> new Header("0",
                " < " + method.numbers.longArray(method.numbers.anyType()) + ".length - 12", "++", trips))
            .roll();
        return scope.nested(header.trips, () -> {
            method.iterations += scope.frequency;
            scope.counters.add(i);
            String body = code.get();
            return "for (int " + i + " = " + header.start + "; " + i + header.test + "; " + i + header.step + ") {\n"
                + body + "}\n";
        });
    }

    /** The parts of a loop's first line that follow the counter's name, and the iterations that it is sure to make. */
    private record Header(String start, String test, String step, int trips) {}

    /** A body that a vectoriser may take: one element type, plain arithmetic, and variables that feed each other. */
    private String lanes() {
        Type type = method.numbers.anyType();
        List<String> body = new ArrayList<>();
        boolean hasRecurrence = dice.oneIn(2);
        for (int count = dice.between(1, hasRecurrence ? 1 : 3); count > 0; count--) body.add(laneStatement(type));
        if (hasRecurrence) body.add(dice.below(2), recurrence(type));
        return String.join("", body);
    }

    private String laneStatement(Type type) {
        String variable = method.accumulator(type);
        return dice.<String>menu("lane statement")
            .add(5, () -> method.numbers.element(type) + " = " + Numbers.cast(type, lane(type, 2)))
            .add(4, () -> variable + reduction(type) + lane(type, 1))
            .add(1, () -> variable + " = Math." + dice.pick("min(", "max(") + variable + ", " + lane(type, 1) + ")")
            .add(1, () -> variable + " = " + lane(type, 2))
            .roll() + ";\n";
    }

    /** Two variables, each of which is assigned from the other's new or old value, or from an element. */
    private String recurrence(Type type) {
        String first = method.accumulator(type, 'x'), second = method.accumulator(type, 'y'), old = dice.name("old");
        return type.promoted() + " " + old + " = " + first + ";\n"
            + first + dice.pick(" = ", reduction(type), reduction(type)) + operand(type, second, second) + ";\n"
            + second + dice.pick(" = ", reduction(type)) + operand(type, first, old) + ";\n";
    }

    private String operand(Type type, String current, String old) {
        return dice.oneIn(4) ? method.numbers.element(type) : dice.pick(current, old);
    }

    private String reduction(Type type) {
        return type.isReal() ? " += " : dice.pick(" += ", " += ", " ^= ", " |= ", " &= ", " -= ");
    }

    private String lane(Type type, int depth) {
        return dice.<String>menu("lane")
            .add(6, () -> method.numbers.element(type))
            .add(2, () -> method.accumulator(type))
            .add(1, () -> dice.pick("k", "3", method.numbers.counter()))
            .addIf(depth > 0, 5, () -> "(" + lane(type, depth - 1) + method.numbers.operator(type)
                + lane(type, 0) + ")")
            .roll();
    }
}
