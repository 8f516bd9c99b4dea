// Compiled code makes arrays by reflection, and then meets types that have had no array yet, and bad arguments.
import java.lang.reflect.Array;

public class FirstArrays {
    static class First {}

    interface Second {}

    static Object make(Class<?> component, int length) { return Array.newInstance(component, length); }

    public static void main(String[] args) {
        Class<?>[] known = {String.class, int.class, long[].class};
        long sum = 0;
        for (int i = 0; i < 200_000; i++) sum += Array.getLength(make(known[i % 3], i & 3));
        System.out.println(sum);
        for (Class<?> component : new Class<?>[] {First.class, Second.class, First[].class, void.class, null}) {
            for (int length : new int[] {2, 3, -1}) {
                try {
                    Object array = make(component, length);
                    System.out.println(array.getClass().getName() + " " + Array.getLength(array));
                } catch (RuntimeException e) {
                    System.out.println(e.getClass().getName());
                }
            }
        }
    }
}
