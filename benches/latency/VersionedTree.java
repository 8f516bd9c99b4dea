// A store of immutable snapshots: each write copies a path of a large tree of small nodes, and each read makes garbage.
// The arguments are megabytes of live data and millions of requests.
// vm: -Xmx3g
// args: 1000 15
// sources: harness/Stalls.java
// timeout: 600
public class VersionedTree {
    record Node(Object left, Object right, long sum) {}

    /** With its share of the nodes, it takes about 120 bytes. */
    record Leaf(long value, long[] history) {}

    static Object build(long first, int count) {
        return count == 1 ? new Leaf(first, new long[7]) : join(build(first, count / 2), build(first + count / 2, count - count / 2));
    }

    static long sum(Object tree) {
        return tree instanceof Node node ? node.sum : ((Leaf) tree).value;
    }

    static Node join(Object left, Object right) {
        return new Node(left, right, sum(left) + sum(right));
    }

    static Object write(Object tree, int count, int index, long value) {
        if (!(tree instanceof Node node)) return new Leaf(value, ((Leaf) tree).history.clone());
        int half = count / 2;
        return index < half
            ? join(write(node.left, half, index, value), node.right)
            : join(node.left, write(node.right, count - half, index - half, value));
    }

    public static void main(String[] args) {
        int leaves = Integer.parseInt(args[0]) * 8500, batches = Integer.parseInt(args[1]) * 10_000;
        Object root = build(0, leaves);
        Object[] replies = new Object[256];
        long random = 1;
        Stalls stalls = new Stalls(batches);
        for (int batch = 0; batch < batches; batch++) {
            for (int request = 0; request < 100; request++) {
                random = random * 6364136223846793005L + 1442695040888963407L;
                replies[request] = new long[32];
                if (request % 3 == 0) root = write(root, leaves, (int) ((random >>> 33) % leaves), random >>> 44);
            }
            stalls.endBatch();
        }
        System.out.println("checksum: " + sum(root));
        stalls.report();
    }
}
