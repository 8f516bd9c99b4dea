// A steady stream of short-lived requests beside a large old graph that they slowly change. The arguments are the
// megabytes of the graph and of the garbage. `scripts/pauses` reads the collections that follow the line "ready".
// args: 8 100
// modes: default
public class Pauses {
    /** 64 bytes with its array. */
    static final class Node {
        final Node left, right;
        int[] payload = new int[6];

        Node(int depth) {
            left = depth == 0 ? null : new Node(depth - 1);
            right = depth == 0 ? null : new Node(depth - 1);
        }

        int count() { return left == null ? 1 : 1 + left.count() + right.count(); }
    }

    public static void main(String[] args) {
        int liveMegabytes = Integer.parseInt(args[0]), garbageMegabytes = Integer.parseInt(args[1]);
        Node[] old = new Node[liveMegabytes], inFlight = new Node[256];
        for (int i = 0; i < old.length; i++) old[i] = new Node(13);
        System.gc();
        System.out.println("ready");
        int random = 1;
        for (int request = 0; request < garbageMegabytes * 512; request++) {
            inFlight[request % inFlight.length] = new Node(4);
            if (request % 64 != 0) continue;
            random = random * 1664525 + 1013904223;
            Node node = old[(random >>> 8) % old.length];
            for (int path = random; node.left != null; path <<= 1) node = path < 0 ? node.left : node.right;
            node.payload = new int[6];
        }
        System.gc();
        long nodes = 0;
        for (Node tree : old) nodes += tree.count();
        System.out.println("nodes: " + nodes);
    }
}
