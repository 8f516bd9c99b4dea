// vm: -Xverify:all -Xshare:off
// modes: default
// Loads, verifies and links every class of java.base. That can happen only once, so the one pass is what is timed.
import java.lang.module.*;
import java.util.*;

public class LinkJavaBase {
    public static void main(String[] args) throws Exception {
        List<String> names = new ArrayList<>();
        try (ModuleReader reader = ModuleFinder.ofSystem().find("java.base").orElseThrow().open()) {
            for (String entry : reader.list().toList()) {
                if (entry.endsWith(".class") && !entry.equals("module-info.class")) {
                    names.add(entry.substring(0, entry.length() - ".class".length()).replace('/', '.'));
                }
            }
        }
        long start = System.nanoTime();
        int constructors = 0;
        // Asking for a class's constructors links it, and does not initialise it.
        for (String name : names) constructors += Class.forName(name, false, null).getConstructors().length;
        System.err.printf(Locale.ROOT, "steady-ms: %.1f%n", (System.nanoTime() - start) / 1e6);
        System.out.println(names.size() + " classes, " + constructors + " public constructors");
    }
}
