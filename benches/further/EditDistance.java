// Dynamic programming over two strings, in a table of rows.
// timeout: 300
import java.util.Random;

public class EditDistance {
    static String text(Random random, int length) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < length; i++) text.append("ACGT".charAt(random.nextInt(4)));
        return text.toString();
    }

    static int distance(String a, String b) {
        int[][] table = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) table[i][0] = i;
        for (int j = 0; j <= b.length(); j++) table[0][j] = j;
        for (int i = 1; i <= a.length(); i++) {
            for (int j = 1; j <= b.length(); j++) {
                int replace = table[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                table[i][j] = Math.min(replace, Math.min(table[i - 1][j], table[i][j - 1]) + 1);
            }
        }
        return table[a.length()][b.length()];
    }

    static long run(int iteration) {
        Random random = new Random(iteration);
        long sum = 0;
        for (int i = 0; i < 60; i++) sum += distance(text(random, 400), text(random, 400));
        return sum;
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
