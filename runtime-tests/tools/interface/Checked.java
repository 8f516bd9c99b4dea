import java.lang.ref.WeakReference;
import java.net.*;
import java.nio.file.*;

public class Checked {
    static class Node {
        int weight = 5;
        Node next;
        byte[] bytes = {1, 2, 3};
    }

    public static class Greeting {
        public static String text() {
            return "Hello";
        }
    }

    static volatile int sink;
    static volatile Object kept;

    static native void passBadArguments(Class<?> primitive);
    static native void walkFrom(Object start);
    static native void tagForFreeing(Object object);
    static native boolean hasBeenFreed();
    static native void rememberMethod(Class<?> type);
    static native int askForRememberedMethod();
    static native int retransform(Class<?> type);
    static native int redefine(Class<?> type, byte[] file);
    static native boolean hasSeenCodeOfHot();
    static native int waitInRawMonitor();
    static native int countNativeAllocations(Class<?> type);
    static native int sampleEverything();

    static int hot(int n) {
        return n * 31 + 7;
    }

    static WeakReference<Object> useAndDropClass(String classes) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[] {Paths.get(classes).toUri().toURL()}, null)) {
            rememberMethod(loader.loadClass("Checked$Greeting"));
            System.out.println("a live method: " + askForRememberedMethod());
            return new WeakReference<>(loader);
        }
    }

    public static void main(String[] args) throws Exception {
        passBadArguments(int.class);
        Node first = new Node();
        first.next = new Node();
        first.next.next = first;
        walkFrom(first);

        tagForFreeing(new Node());
        while (!hasBeenFreed()) System.gc();

        System.out.println(Greeting.text() + " " + retransform(Greeting.class) + " " + Greeting.text());
        byte[] other = Files.readAllBytes(Paths.get(args[0], "Checked$Node.class"));
        System.out.println("refused: " + redefine(Greeting.class, other) + " " + redefine(Greeting.class, new byte[9]) + " " + redefine(int[].class, other));

        WeakReference<Object> loader = useAndDropClass(args[0]);
        while (loader.get() != null) System.gc();
        System.gc();
        System.out.println("an unloaded method: " + askForRememberedMethod());

        while (!hasSeenCodeOfHot()) {
            for (int i = 0; i < 10_000; i++) sink = hot(i);
        }
        countNativeAllocations(Node[].class);
        Node[] nodes = (Node[]) java.lang.reflect.Array.newInstance(Node.class, 2);
        sink = nodes.clone().length + new Node[3].length;
        System.out.println("arrays that no bytecode made: " + countNativeAllocations(Node[].class));
        // The interval counts from the next sample on.
        while (sampleEverything() == 0) kept = new Node[100];
        int before = sampleEverything();
        kept = new Node[3][2];
        System.out.println("inner arrays sampled: " + (sampleEverything() - before));
        Thread.currentThread().interrupt();
        System.out.println("interrupted wait: " + waitInRawMonitor() + " " + Thread.interrupted());
    }
}
