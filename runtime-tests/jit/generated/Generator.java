import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Writes the source of one program for each seed: counted loops, arrays that may alias, short-lived objects, boxes. */
public class Generator {
    static final String[] TYPES = {"int", "int", "long", "double", "float", "byte", "char"};

    final Random random;
    final List<String> counters = new ArrayList<>();
    int names;

    Generator(int seed) { random = new Random(seed * 7919L); }

    String pick(String... choices) { return choices[random.nextInt(choices.length)]; }

    boolean oneIn(int n) { return random.nextInt(n) == 0; }

    String counter() { return counters.isEmpty() ? "k" : counters.get(oneIn(4) ? 0 : counters.size() - 1); }

    String element(String type) {
        String i = counter();
        String index = oneIn(5) ? pick("k", "(a & 63)", "n - " + i, i + " / 2", "(" + i + " * 2 & 63)", "7")
            : pick(i, i, i, i + " + 1", i + " + 3", i + " + k", i + " + 9");
        return pick("d", "e") + "." + type + "s[" + index + "]";
    }

    static boolean isReal(String type) { return type.equals("double") || type.equals("float"); }

    String variable(String type) {
        return switch (type) {
            case "long" -> pick("l", "m", "p.y", "q.y");
            case "double" -> "x";
            case "float" -> "f";
            default -> pick("a", "b", "c", "p.x", "q.x", "d.count", "e.count", "small[1]", "small[2]");
        };
    }

    String value(String type, int depth) {
        if (depth == 0 || oneIn(5)) {
            return switch (random.nextInt(6)) {
                case 0 -> pick("0", "1", "-1", "2", "7", "31", "255", "-128", "1000", "0x7fffffff", "0x80000000");
                case 1 -> pick("k", "n", counter(), counter(), "(int) boxed");
                case 2, 3 -> variable(type);
                default -> element(type);
            };
        }
        String left = value(type, depth - 1), right = value(type, depth - 1), wide = isReal(type) || type.equals("long") ? type : "int";
        return "(" + switch (random.nextInt(12)) {
            case 0 -> condition(depth - 1) + " ? " + left + " : " + right;
            case 1 -> "Math." + pick("min", "max") + "((" + wide + ") " + left + ", " + right + ")";
            case 2 -> "Math.abs(" + left + ")";
            case 3 -> "(" + type + ") " + value(pick(TYPES), depth - 1);
            case 4 -> left + pick(" / ", " % ") + pick("k", "3", "8", "-7", "1000");
            case 5 -> "shape.apply((int) " + left + ")";
            default -> left + (isReal(type) ? pick(" + ", " - ", " * ") : pick(" + ", " + ", " - ", " * ", " & ", " | ", " ^ ", " << ", " >> ", " >>> ")) + right;
        } + ")";
    }

    String condition(int depth) {
        String type = pick(TYPES);
        if (oneIn(3)) return pick("k > 4", "k < 1", "n > 95", "p == q", "d == e", "p.next != null", "(" + counter() + " & 1) == 0", "boxed == twin");
        return value(type, depth) + pick(" < ", " <= ", " == ", " != ", " > ", " >= ") + value(type, depth);
    }

    String assignment(String target, String type, int depth) {
        String operator = isReal(type) ? pick("=", "+=", "*=") : pick("=", "=", "+=", "^=", "|=", "-=");
        return target + " " + operator + " (" + type + ") " + value(type, depth) + ";\n";
    }

    String block(int depth) {
        StringBuilder text = new StringBuilder("{\n");
        for (int count = 1 + random.nextInt(3); count > 0; count--) text.append(statement(depth));
        return text + "}\n";
    }

    /** A body that the vectoriser may take: one element type, and plain arithmetic. */
    String lanes() {
        String type = pick(TYPES), operator = isReal(type) ? pick(" + ", " * ", " - ") : pick(" + ", " ^ ", " * ", " & ", " << ");
        String result = oneIn(4) ? element(type) : "(" + type + ") (" + element(type) + operator + pick(element(type), "k", "3") + ")";
        String fold = (type.equals("long") ? "l" : type.equals("int") ? "a" : "x") + " += " + element(type) + ";\n";
        return "{\n" + (oneIn(4) ? "" : element(type) + " = " + result + ";\n") + (oneIn(3) ? fold : "") + "}\n";
    }

    String loop(int depth) {
        String i = "i" + names++, limit = counters.isEmpty() ? pick("n", "n", "n - 1", "n + 2", "50", "d.ints.length - 9") : pick("5", "(k & 7)", "n / 8");
        String head = switch (random.nextInt(8)) {
            case 0 -> i + " = " + limit + "; " + i + pick(" > 0; ", " >= 0; ") + i + pick("--", " -= 2");
            case 1 -> i + " = 0; " + i + pick(" <= ", " + 2 < ") + limit + "; " + i + pick("++", " += 3", " += (k & 3) + 1");
            default -> i + " = " + pick("0", "0", "1", "k & 15") + "; " + i + " < " + limit + "; " + i + "++";
        };
        counters.add(i);
        String body = oneIn(3) ? lanes() : block(depth);
        counters.remove(i);
        return "for (int " + head + ") " + body;
    }

    String statement(int depth) {
        String type = pick(TYPES);
        return switch (random.nextInt(depth == 0 ? 8 : 16)) {
            case 0, 1, 2 -> assignment(variable(type), type, 2);
            case 3, 4 -> assignment(element(type), type, 2);
            case 5 -> pick("p = p.plus(q);", "q = new Pair(a, l);", "p.next = q;", "q = p;", "a += p.bump(b);", "b ^= new Pair(c, 1).bump(a);",
                "if (k > 4) d.kept = q;", "small = new int[] {a, b, c};", "c += d.flag++;") + "\n";
            case 6 -> pick("boxed += a & 255;", "twin = boxed;", "total += b;", "boxed = c & 127;", "if (k < 1) e.kept = total;", "l += twin;") + "\n";
            case 7 -> counters.isEmpty() || oneIn(2) ? "System.arraycopy(d.ints, k, e.ints, a & 7, n / 2);\n"
                : "if (" + condition(1) + ") " + pick("break;\n", "continue;\n");
            case 8, 9 -> "if (" + condition(1) + ") " + block(depth - 1) + (oneIn(2) ? "else " + block(depth - 1) : "");
            case 10 -> "try " + block(depth - 1) + "catch (" + pick("Runtime", "Arithmetic", "IndexOutOfBounds") + "Exception x" + names++ + ") { c += 11; }\n";
            case 11 -> oneIn(2) ? "synchronized (" + pick("p", "q", "d") + ") " + block(depth - 1) : "try " + block(depth - 1) + "finally { d.count++; }\n";
            default -> counters.size() < 2 ? loop(depth - 1) : statement(0);
        };
    }

    String program(int seed) {
        StringBuilder body = new StringBuilder();
        for (int count = 2 + random.nextInt(4); count > 0; count--) body.append(oneIn(2) ? loop(1) : statement(3));
        return """
            public class Program%d implements Runner.Program {
            public long run(Runner.Data d, Runner.Data e, int n, int k, Runner.Shape shape) {
            int a = n, b = k, c = 3; long l = n, m = -k; double x = 0.5; float f = k; int[] small = {1, 2, 3};
            Pair p = new Pair(n, 1), q = new Pair(k, 2); Integer boxed = n + k * 20, twin = k; Long total = 120L + n / 8;
            %sreturn ((((a * 31L + b) * 31 + c) * 31 + l) * 31 + m + p.x + q.y + small[1] + boxed + total) * 31
                + Double.doubleToLongBits(x + f);
            }
            }
            """.formatted(seed, body).replace("Pair", "Runner.Pair");
    }

    public static void main(String[] args) throws Exception {
        for (int seed = Integer.parseInt(args[0]); seed <= Integer.parseInt(args[1]); seed++) {
            Files.writeString(Path.of("Program" + seed + ".java"), new Generator(seed).program(seed));
        }
    }
}
