// Copies and searches that compiled code makes inline, at every short length, and values that are stored only on the way to a call.
// modes: default checked
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.RandomAccess;

public class ShortRanges {
    static final byte[] BYTES = new byte[130];
    static final long[] LONGS = new long[20];
    static final Object[] OBJECTS = {"a", null, "b", 3, new int[0], new String[0], new Object[0][], List.of()};
    static final Class<?>[] TYPES = {
        Object.class, String.class, Number.class, Serializable.class, RandomAccess.class, int.class,
        int[].class, Object[].class, Comparable[].class, Cloneable.class, Object[][].class,
    };
    static int calls;

    static byte[] slice(int from, int count, int spare) {
        byte[] copy = new byte[count + spare];
        System.arraycopy(BYTES, from, copy, 0, count);
        return copy;
    }

    static long[] words(int from, int count) { return Arrays.copyOfRange(LONGS, from, from + count); }

    /** The compiler knows these arrays' lengths. */
    static int clones(int round) {
        Object[] types = TYPES.clone();
        long[] longs = LONGS.clone();
        byte[] three = new byte[] {1, (byte) round, 3}.clone();
        int[] none = new int[0].clone(), five = new int[] {round, 2, 3, 4, 5}.clone();
        return types[round % 11].toString().hashCode() + Arrays.hashCode(longs) + Arrays.hashCode(three) + Arrays.hashCode(five) + none.length;
    }

    static int search(String text, int from) { return text.indexOf(',', from) * 200 + text.indexOf('\0', from) * 40_000 + text.indexOf('\u00e9'); }

    static int narrow(int from, int count) {
        String[] strings = new String[4];
        try {
            System.arraycopy(OBJECTS, from, strings, 1, count);
        } catch (ArrayStoreException | IndexOutOfBoundsException e) {
            strings[0] = e.getClass().getName();
        }
        return Arrays.hashCode(strings);
    }

    /** The characters around the range must stay. `odd` is put at one place of it, and may not fit a byte. */
    static int convert(String latin1, int from, int count, char odd) {
        char[] chars = new char[count + 6];
        Arrays.fill(chars, '.');
        latin1.getChars(from, from + count, chars, 3);
        chars[3 + count * from / 7] = odd;
        String narrowed = new String(chars, 3, count);
        return Arrays.hashCode(chars) + 31 * narrowed.hashCode() + ("\u0161" + narrowed).hashCode();
    }

    static int moveWithin(int from, int to, int count) {
        byte[] bytes = BYTES.clone();
        System.arraycopy(bytes, from, bytes, to, count);
        return Arrays.hashCode(bytes);
    }

    static int recurse(int depth) { return depth == 0 ? ++calls + new int[calls & 63].length : recurse(depth - 1) + 1; }

    /** Most rounds make no call. The last run reaches a path that the profile has never seen. */
    static double rarelyCalls(int rounds, int odd, Object held, double scale) {
        long sum = 0;
        float part = 0.5f;
        for (int i = 0; i < rounds; i++) {
            StringBuilder text = i % 64 == 3 ? new StringBuilder("x") : null;
            if (i % 16 == 3) sum += recurse(5);
            if (i % 50 == 7) part += recurse(6) & 3;
            if (i == odd) held = "other" + sum + part;
            sum += i ^ (text == null ? 0 : text.length());
            scale += part;
        }
        return sum + scale + held.hashCode();
    }

    public static void main(String[] args) {
        for (int i = 0; i < BYTES.length; i++) BYTES[i] = (byte) (255 - i);
        Arrays.setAll(LONGS, i -> -1 - i * 0x1_0000_0001L);
        String text = "a,bcdefghijklmnopqrstuv\u00e9wxyz,0123456789\0abcdefghijklmnop";
        String latin1 = text + text + text;
        long copies = 0, searches = 0, types = 0;
        for (int round = 0; round < 12_000; round++) {
            int count = round % 111, from = round % 7;
            copies = copies * 31 + Arrays.hashCode(slice(from, count, round % 13 == 0 ? round % 11 : 0)) + Arrays.hashCode(words(from, count % 14));
            copies += clones(round) + moveWithin(from, round % 5, round % 37) + convert(latin1, from, round % 139, "a\u00e9\u0100".charAt(round % 3));
            String part = text.substring(from, from + round % 47);
            searches = searches * 31 + search(part, round % 53 - 2) + part.hashCode();
            Object object = OBJECTS[round % OBJECTS.length];
            types = types * 3 + (TYPES[round % TYPES.length].isInstance(object) ? 1 : 0) + narrow(round % 3, round % 5);
        }
        double sums = 0;
        for (int round = 0; round <= 1500; round++) sums += rarelyCalls(130, round == 1500 ? 99 : -1, "held", round);
        System.out.println(copies + " " + searches + " " + types + " " + sums);
    }
}
