// A seed for the fuzzer. Compiled for Java 1.3, each `finally` is a subroutine.
class Subroutines {
    static long total;

    static int nested(int n, Object lock) {
        try {
            try {
                if (n > 2) return n / (n - 3);
            } finally {
                try { total += n; } finally { n = lock.hashCode(); }
            }
        } catch (ArithmeticException e) {
            return -1;
        } finally {
            synchronized (lock) { total--; }
        }
        return n;
    }

    static double escaping(double[] values) {
        double sum = 0;
        for (int i = 0; i < values.length; i++) {
            try {
                if (values[i] < 0) continue;
                sum += values[i];
            } finally {
                if (sum > 10) break;
                if (sum < 0) return sum;
            }
        }
        return sum;
    }

    synchronized Object merging(int n) {
        Number number;
        try {
            switch (n) {
                case 0: number = new Integer(n); break;
                case 1: return new int[n][n];
                default: number = new Long(total++);
            }
        } finally {
            while (n-- > 0) total <<= 1;
        }
        return number;
    }
}
