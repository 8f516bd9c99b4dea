public class Watched {
    static long total;
    int count;

    static class Namesake {
        int count;
    }

    native void watch(boolean isOn);
    native void doubleCount();

    void add(int amount) {
        count += amount;
        total = count;
        new Namesake().count = 1;
    }

    public static void main(String[] args) {
        Watched watched = new Watched();
        for (int i = 0; i < 20_000; i++) watched.add(1);
        watched.watch(true);
        watched.add(5);
        watched.doubleCount();
        watched.watch(false);
        watched.add(1);
        System.out.println(total);
    }
}
