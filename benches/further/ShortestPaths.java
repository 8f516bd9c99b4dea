// Dijkstra's algorithm with a priority queue of records, and the distances counted in a sorted map.
// timeout: 300
import java.util.*;

public class ShortestPaths {
    record Edge(int to, int length) {}
    record Step(int node, long distance) {}

    static final int NODES = 40_000;
    static final List<List<Edge>> GRAPH = new ArrayList<>();

    static {
        Random random = new Random(7);
        for (int node = 0; node < NODES; node++) {
            List<Edge> edges = new ArrayList<>();
            for (int i = 0; i < 6; i++) edges.add(new Edge(random.nextInt(NODES), 1 + random.nextInt(1000)));
            GRAPH.add(edges);
        }
    }

    static long run(int iteration) {
        long[] distances = new long[NODES];
        Arrays.fill(distances, Long.MAX_VALUE);
        PriorityQueue<Step> queue = new PriorityQueue<>(Comparator.comparingLong(Step::distance));
        TreeMap<Long, Integer> counts = new TreeMap<>();
        queue.add(new Step(iteration, 0));
        while (!queue.isEmpty()) {
            Step step = queue.poll();
            if (distances[step.node] != Long.MAX_VALUE) continue;
            distances[step.node] = step.distance;
            counts.merge(step.distance, 1, Integer::sum);
            for (Edge edge : GRAPH.get(step.node)) {
                if (distances[edge.to] == Long.MAX_VALUE) queue.add(new Step(edge.to, step.distance + edge.length));
            }
        }
        return counts.hashCode();
    }

    public static void main(String[] args) throws Exception {
        int iterations = args.length > 0 ? Integer.parseInt(args[0]) : 20;
        long checksum = 0;
        long best = Long.MAX_VALUE;
        for (int i = 0; i < iterations; i++) {
            long start = System.nanoTime();
            checksum = checksum * 31 + run(i);
            long elapsed = System.nanoTime() - start;
            if (i >= iterations / 2) best = Math.min(best, elapsed);
        }
        System.out.println("checksum: " + checksum);
        System.err.println("steady-ms: " + best / 1000 / 1000.0);
    }
}
