import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * The inputs of the optimiser's snapshots, each named after its pass. A name that ends in "Not" is a method on which
 * the pass would be wrong.
 */
public class Passes {
    static class Point {
        int x, y;
        volatile boolean done;

        Point(int x, int y) { this.x = x; this.y = y; }
        int sum() { return x + y; }
    }

    interface Shape { int sides(); }
    record Square() implements Shape { public int sides() { return 4; } }
    record Circle() implements Shape { public int sides() { return 0; } }
    record Triangle() implements Shape { public int sides() { return 3; } }

    static final Shape[] SHAPES = {new Square(), new Circle(), new Triangle()};
    static final MethodHandle MAX;
    static final int[] TABLE = new int[400];
    static int mutable = 3;
    static Object kept;

    static {
        try {
            MAX = MethodHandles.lookup().findStatic(Math.class, "max", MethodType.methodType(int.class, int.class, int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int inlineByHierarchy(Point p) { return p.sum(); }
    static int inlineTwoReceivers(Shape s) { return s.sides(); }
    static int inlineManyReceiversNot(Shape s) { return s.sides(); }
    static int inlineHandle(int a) throws Throwable { return (int) MAX.invokeExact(a, 7); }

    static int foldConstants(int a) { return a * 8 + TABLE.length / 100 + a % 1; }
    static int foldMutableNot(int a) { return a * mutable; }
    static int pruneColdBranch(int a) { return a < 0 ? mutable : a; }
    static int forwardLoads(Point p, int a) { p.x = a; return p.x + p.y + p.y; }
    static int forwardAliasedNot(Point p, Point q) { p.x = 1; q.x = 2; return p.x; }

    static int throwAsJump(int a, RuntimeException e) {
        try {
            if ((a & 1) == 0) throw e;
            return 1;
        } catch (RuntimeException caught) {
            return 2;
        }
    }

    static int escapeLockedObject(int a) {
        Point p = new Point(a, 2);
        synchronized (p) {
            return a < 0 ? p.hashCode() : p.sum();
        }
    }

    static int escapeStoredNot(int a) { Point p = new Point(a, 2); kept = p; return p.sum(); }

    static int boxesAroundLoop(int n) {
        Integer total = n;
        for (int i = 0; i != 3; i++) total += i;
        return total;
    }

    static int boxesStoredNot(int n) { Integer box = n; kept = box; return box; }

    static int selectsValue(int a, int b) { return (a & 1) == 0 ? b + 1 : a; }
    static int selectsDivisionNot(int a, int b) { return (a & 1) == 0 ? b / (a | 1) : a; }

    static int hoistLoad(Point p, int n) { int s = 1; for (int i = 0; i != n; i++) s = s * 3 + p.x; return s; }
    static int hoistVolatileNot(Point p, int n) { int i = 0; while (!p.done && i != n) i++; return i; }
    static int hoistWrittenNot(Point p, Point q, int n) { for (int i = 0; i != n; i++) q.x += p.x; return n; }

    static void rangesOffset(int[] a, int n) { for (int i = 0; i < n; i++) a[i + 1] = i; }
    static void rangesIndirectNot(int[] a, int n) { for (int i = 0; i < n; i++) a[i * i] = i; }

    static int pollsShortLoop(int n) { int s = 1; for (int i = 0; i < n; i++) s *= i; return s; }
    static int pollsInclusiveNot(int n) { int s = 1; for (int i = 0; i <= n; i++) s *= i; return s; }

    static int unrollHash(int n) { int s = 1; for (int i = 0; i < n; i++) s = s * 31 + 1; return s; }
    static int unrollEarlyExitNot(int n) { int s = 1; for (int i = 0; i < n; i++) if ((s += i) > 3000) break; return s; }

    static void vectorizeScale(double[] a, double k) { for (int i = 0; i < a.length; i++) a[i] *= k; }
    static double vectorizeSumNot(double[] a) { double s = 0; for (int i = 0; i < a.length; i++) if (i >= 0) s += a[i] / 3; return s; }

    static int registersTable(int a) { for (int i = 0; i != 40; i++) a += TABLE[a & 255]; return a; }

    public static void main(String[] args) throws Throwable {
        Point p = new Point(1, 2), q = new Point(3, 4);
        RuntimeException exception = new RuntimeException();
        int[] ints = new int[10];
        double[] doubles = new double[100];
        for (int i = 0; i < 1100; i++) {
            inlineByHierarchy(p);
            inlineTwoReceivers(SHAPES[i % 2]);
            inlineManyReceiversNot(SHAPES[i % 3]);
            inlineHandle(i);
            foldConstants(i);
            foldMutableNot(i);
            pruneColdBranch(i);
            forwardLoads(p, i);
            forwardAliasedNot(p, q);
            throwAsJump(i, exception);
            escapeLockedObject(i);
            escapeStoredNot(i);
            boxesAroundLoop(i);
            boxesStoredNot(i);
            selectsValue(i, 1);
            selectsDivisionNot(i, 1);
            hoistLoad(p, 3);
            hoistVolatileNot(p, 3);
            hoistWrittenNot(p, q, 3);
            rangesOffset(ints, 3);
            rangesIndirectNot(ints, 3);
            pollsShortLoop(3);
            pollsInclusiveNot(3);
            unrollHash(10);
            unrollEarlyExitNot(i % 2 == 0 ? 60 : 90);
            vectorizeScale(doubles, 2);
            vectorizeSumNot(doubles);
            registersTable(i);
        }
    }
}
