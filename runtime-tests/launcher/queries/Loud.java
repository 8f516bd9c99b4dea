public class Loud {
    static { System.out.println("initialised"); }

    public static void main(String[] args) { System.out.println("ran"); }
}
