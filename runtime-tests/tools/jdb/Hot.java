/** The program under jdb, which names its lines by number. */
public class Hot {
    static int square(int n) {
        return n * n;
    }

    static int sum(int count) {
        int total = 0;
        for (int i = 1; i <= count; i++) {
            total += square(i);
        }
        return total;
    }

    static void warmedUp() {}

    public static void main(String[] args) {
        long all = 0;
        for (int i = 0; i < 50_000; i++) all += sum(i & 7);
        warmedUp();
        int last = sum(3);
        System.exit(all > 0 ? last : 1);
    }
}
