/** The program under the debugger. Each part warms its methods up, and then calls `pause` from the compiled code. */
public class Subject {
    static final int WARM = 30_000;
    static final Object LOCK = new Object();
    static volatile int sink;

    static class Cell {
        int value;
    }

    static void pause() {}

    static int leaf(int n) {
        for (int i = 0; i < 3; i++) {
            if (n < 0) pause();
        }
        return n + 1;
    }

    static int middle(int n, String label) {
        Cell cell = new Cell();
        cell.value = 7;
        long unused = n * 3L;
        double half = n / 2.0;
        int result = leaf(n);
        return result + cell.value + label.length();
    }

    static int locked(int n) {
        synchronized (LOCK) {
            return middle(n, "abc");
        }
    }

    static int element(int[] values, int index) {
        int doubled = index * 2;
        return values[index] + doubled;
    }

    static int guarded(int[] values, int index) {
        try {
            return element(values, index);
        } catch (ArrayIndexOutOfBoundsException e) {
            return -1;
        }
    }

    static String version() {
        pause();
        return "old text";
    }

    static void warmedUp() {}

    static void spin() {
        boolean goesOn = true;
        while (goesOn) sink++;
    }

    public static void main(String[] args) throws Exception {
        int[] values = {1, 2, 3};
        for (int i = 0; i < WARM; i++) sink = locked(i) + guarded(values, i & 3);
        System.out.println("changed locals: " + locked(-1));
        for (int i = 0; i < WARM; i++) sink = locked(i);
        System.out.println("forced: " + locked(-2) + " " + Thread.holdsLock(LOCK));
        for (int i = 0; i < WARM; i++) sink = locked(i) + guarded(values, i & 3);
        warmedUp();
        System.out.println("caught: " + guarded(values, 5));
        System.out.println("traced: " + locked(4));
        System.out.println(version() + ", " + version());
        sink = 0;
        Thread spinner = new Thread(Subject::spin, "spinner");
        spinner.start();
        while (sink < 10 * WARM && sink >= 0) Thread.yield();
        warmedUp();
        spinner.join();
    }
}
