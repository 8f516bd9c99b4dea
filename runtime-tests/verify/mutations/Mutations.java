// Damages a class at random, then defines, links and runs it. Whatever is refused must be refused with a LinkageError.
import java.io.*;
import java.lang.reflect.*;
import java.util.*;

public class Mutations {
    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    /** One letter: refused when defined, refused when linked, or accepted. */
    static char attempt(byte[] bytes) {
        Method[] methods;
        char stage = 'd';
        try {
            Class<?> c = new Definer().define(bytes);
            stage = 'l';
            methods = c.getDeclaredMethods();
        } catch (LinkageError | SecurityException refused) {
            return stage;
        }
        for (Method method : methods) {
            if (!Modifier.isStatic(method.getModifiers()) || method.getParameterCount() != 1) continue;
            try {
                method.setAccessible(true);
                method.invoke(null, 3);
            } catch (ReflectiveOperationException | LinkageError | IllegalArgumentException e) {
                // What the verifier accepted must also be runnable.
                if (e.getCause() instanceof VerifyError) System.out.println(e.getCause());
            }
        }
        return 'a';
    }

    public static void main(String[] args) throws Exception {
        byte[] original;
        try (InputStream in = Mutations.class.getResourceAsStream("Subject.class")) {
            original = in.readAllBytes();
        }
        System.out.println("undamaged: " + attempt(original));
        Random random = new Random(args.length > 1 ? Long.parseLong(args[1]) : 1);
        StringBuilder verdicts = new StringBuilder();
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            byte[] bytes = original.clone();
            for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
                int at = random.nextInt(bytes.length);
                bytes[at] = (byte) (random.nextBoolean() ? bytes[at] ^ 1 << random.nextInt(8) : random.nextInt(256));
            }
            verdicts.append(attempt(bytes)).append(i % 100 == 1 ? "\n" : "");
        }
        System.out.print(verdicts);
    }
}

/** Has no loops, so that damage seldom makes it run for ever. */
class Subject implements Comparable<Subject> {
    static final long LIMIT = 1L << 40;
    static String text = "t";
    double weight;

    public int compareTo(Subject other) { return Double.compare(weight, other.weight); }

    static long numbers(int n) { return n > 2 ? (long) (n * 1.5f + n / 2.0) % LIMIT : n << 3 ^ (byte) n; }

    static Object arrays(int n) {
        int[][] grid = new int[n][2];
        Object[] boxes = {grid, text, new char[n]};
        grid[1][1] += n;
        return boxes[n - 1] instanceof char[] ? boxes[0] : (String) boxes[1];
    }

    static int choices(int n) {
        switch (n) { case 1: n++; case 2: n--; break; case 3: n *= 2; }
        switch (n) { case 6: return 1; case 600: return 2; default: return n; }
    }

    static int objects(int n) {
        Comparable<Subject> first = new Subject();
        synchronized (first) {
            try {
                return first.compareTo(n > 0 ? new Subject() : null) / (n - 3);
            } catch (ArithmeticException e) {
                return e.hashCode();
            } finally {
                text = null;
            }
        }
    }

    static Object dynamic(int n) {
        java.util.function.IntSupplier next = () -> n + 1;
        return text + next.getAsInt();
    }
}
