// A load behind a class check stays there, also when the check is folded or names another object.
// vm: -Xbatch
public class UnreachedLoads {
    interface Sized { int size(); }

    static final class Text implements Sized {
        byte[] bytes = new byte[3];

        public int size() { return bytes.length; }
    }

    /** Its field lies where that of Text does, and is no valid reference. */
    static final class Count implements Sized {
        int value = -1;

        public int size() { return value; }
    }

    static final class Holder {
        Sized content;

        Holder(Sized content) { this.content = content; }
    }

    static Object escaped;

    static int sum(Holder holder, boolean[] wanted) {
        int sum = 0;
        for (boolean isWanted : wanted) if (isWanted) sum += holder.content.size();
        return sum;
    }

    static int sumOfCount(boolean[] wanted) {
        Count count = new Count();
        escaped = count;
        return sum(new Holder(count), wanted);
    }

    static int sumOfNew(Class<?> component, boolean[] wanted) {
        Object array = java.lang.reflect.Array.newInstance(component, 8);
        if (array instanceof int[] numbers) numbers[1] = -1;
        else ((byte[][]) array)[1] = new byte[5];
        escaped = array;
        int sum = 0;
        for (boolean isWanted : wanted) if (isWanted) sum += ((byte[][]) array)[1].length;
        return sum;
    }

    static int sumOfElement(Object[] array, boolean[] wanted) {
        escaped = array[0];
        int sum = 0;
        for (boolean isWanted : wanted) if (isWanted) sum += ((Text[]) array)[0].bytes.length;
        return sum;
    }

    public static void main(String[] args) {
        boolean[] most = {true, true, true, false, true, true, true, true}, none = new boolean[1];
        Holder text = new Holder(new Text());
        long total = 0;
        for (int i = 0; i < 20_000; i++) total += sum(text, most);
        for (int i = 0; i < 20_000; i++) total += sumOfCount(none);
        for (int i = 0; i < 20_000; i++) total += i % 8 == 0 ? sumOfNew(int.class, none) : sumOfNew(byte[].class, most);
        Object[] counts = {new Count()}, texts = new Text[] {new Text()};
        for (int i = 0; i < 20_000; i++) total += i % 8 == 0 ? sumOfElement(counts, none) : sumOfElement(texts, most);
        System.out.println(total + " " + sumOfCount(most));
    }
}
