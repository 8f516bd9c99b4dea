// Formats records as text, parses them with a regular expression, and adds up decimals by account.
// timeout: 300
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.*;
import java.util.regex.*;

public class Ledger {
    static final Pattern LINE = Pattern.compile("(\\w+);(-?\\d+\\.\\d\\d);([A-Z]{3})");
    static final Map<String, BigDecimal> RATES = Map.of("EUR", new BigDecimal("1.0834"), "JPY", new BigDecimal("0.0067"));

    static long run(int iteration) {
        Random random = new Random(iteration);
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 60_000; i++) {
            text.append("account").append(random.nextInt(500)).append(';');
            text.append(BigDecimal.valueOf(random.nextInt(2_000_000) - 1_000_000, 2)).append(i % 3 == 0 ? ";JPY\n" : ";EUR\n");
        }
        Map<String, BigDecimal> totals = new LinkedHashMap<>();
        for (String line : text.toString().split("\n")) {
            Matcher fields = LINE.matcher(line);
            if (!fields.matches()) throw new AssertionError(line);
            BigDecimal amount = new BigDecimal(fields.group(2)).multiply(RATES.get(fields.group(3)));
            totals.merge(fields.group(1).toUpperCase(Locale.ROOT), amount.setScale(2, RoundingMode.HALF_EVEN), BigDecimal::add);
        }
        return totals.toString().hashCode();
    }

    public static void main(String[] args) throws Exception {
        int iterations = args.length > 0 ? Integer.parseInt(args[0]) : 20;
        long checksum = 0;
        long best = Long.MAX_VALUE;
        for (int i = 0; i < iterations; i++) {
            long start = System.nanoTime();
            checksum = checksum * 31 + run(i);
            long elapsed = System.nanoTime() - start;
            if (i >= iterations / 2) best = Math.min(best, elapsed);
        }
        System.out.println("checksum: " + checksum);
        System.err.println("steady-ms: " + best / 1000 / 1000.0);
    }
}
