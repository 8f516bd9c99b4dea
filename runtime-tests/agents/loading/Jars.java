import java.nio.file.*;
import java.util.jar.*;

/** Packs the other classes of this case. */
public class Jars {
    static Path classes;

    static void write(String jar, String attributes, String... names) throws Exception {
        var manifest = new Manifest(new java.io.ByteArrayInputStream(("Manifest-Version: 1.0\n" + attributes + "\n").getBytes()));
        Files.createDirectories(Path.of(jar).toAbsolutePath().getParent());
        try (var out = new JarOutputStream(Files.newOutputStream(Path.of(jar)), manifest)) {
            for (String name : names) {
                out.putNextEntry(new JarEntry(name + ".class"));
                Files.copy(classes.resolve(name + ".class"), out);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        classes = Path.of(args[0]);
        write("main.jar", "Main-Class: Host\nLauncher-Agent-Class: Host\nCan-Redefine-Classes: true", "Host");
        write("first.jar", "Premain-Class: First\nAgent-Class: First\nCan-Retransform-Classes: TRUE", "First", "First$1");
        write("lib/second.jar", "Premain-Class: Second\nBoot-Class-Path: absent.jar on%20boot.jar", "Second");
        write("lib/on boot.jar", "", "OnBoot");
        write("late-boot.jar", "", "LateBoot");
        write("late.jar", "", "Late");
    }
}
