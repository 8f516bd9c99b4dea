import java.util.stream.IntStream;

/** Does the same work several times over, so that the rounds show hot code being compiled. */
public class Primes {
    record Round(int number, long primes, long milliseconds) {}

    static boolean isPrime(int candidate) {
        for (int divisor = 2; divisor * divisor <= candidate; divisor++) {
            if (candidate % divisor == 0) return false;
        }
        return true;
    }

    static Round count(int number) {
        long start = System.nanoTime();
        long primes = IntStream.range(2, 100_000).filter(Primes::isPrime).count();
        return new Round(number, primes, (System.nanoTime() - start) / 1_000_000);
    }

    public static void main(String[] args) {
        System.out.println("Java " + Runtime.version().feature() + " on " + System.getProperty("java.vm.name"));
        IntStream.rangeClosed(1, 5).mapToObj(Primes::count).forEach(System.out::println);
    }
}
