// Loads and links each class of the jars that a file lists, and names those that are refused.
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.zip.*;

public class LinkAll {
    /** Prefers its own jar, so that no class hides behind another jar's of the same name. */
    static class OwnFirst extends URLClassLoader {
        OwnFirst(URL jar, ClassLoader parent) { super(new URL[] {jar}, parent); }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            boolean isOwn = !name.startsWith("java.") && findResource(name.replace('.', '/') + ".class") != null;
            return isOwn ? findClass(name) : getParent().loadClass(name);
        }
    }

    static void link(URL jar, ClassLoader others) throws Exception {
        int linked = 0;
        try (ZipFile zip = new ZipFile(Path.of(jar.toURI()).toFile()); OwnFirst loader = new OwnFirst(jar, others)) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                String path = entry.getName();
                if (!path.endsWith(".class") || path.startsWith("META-INF/")) continue;
                String name = path.substring(0, path.length() - ".class".length()).replace('/', '.');
                try {
                    // Asking for a class's constructors links it, and does not initialise it.
                    Class.forName(name, false, loader).getConstructors();
                    linked++;
                } catch (LinkageError | ClassNotFoundException | SecurityException refused) {
                    System.out.println("  " + name + ": " + refused.getClass().getSimpleName());
                }
            }
        }
        System.out.println(jar.getPath() + ": " + linked + " linked");
    }

    public static void main(String[] args) throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String line : Files.readAllLines(Path.of(args[0]))) jars.add(Path.of(line).toUri().toURL());
        ClassLoader all = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
        for (URL jar : jars) {
            link(jar, all);
            // Until a jar's loader is unloaded, its loading constraints bind the shared one.
            System.gc();
        }
    }
}
