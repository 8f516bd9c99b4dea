import java.util.*;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.*;

public class Woven {
    static int calls;

    @Aspect
    public static class Memo {
        final Map<Integer, Object> known = new HashMap<>();

        @Around("execution(static long Woven.fibonacci(int)) && args(n)")
        public Object remember(ProceedingJoinPoint call, int n) throws Throwable {
            if (!known.containsKey(n)) known.put(n, call.proceed(new Object[] {n}));
            return known.get(n);
        }
    }

    static long fibonacci(int n) {
        calls++;
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    public static void main(String[] args) {
        System.out.println(fibonacci(30) + " in " + calls + " calls");
    }
}
