package demo;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.logging.Logger;
import java.util.stream.Collectors;

/** Counts words, as in {@code Words.count("a b a")}. */
public final class Words {
    private Words() {}

    /**
     * Counts each word.
     *
     * @param text words between spaces
     * @return a {@link Map} in the order of the words
     */
    public static Map<String, Long> count(String text) {
        Logger.getGlobal().fine(() -> "counting " + text);
        return Arrays.stream(text.split(" ")).collect(Collectors.groupingBy(w -> w, TreeMap::new, Collectors.counting()));
    }
}
