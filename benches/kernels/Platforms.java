// The hot paths of messaging, games, maps, finance, genomics, compilers, graphs, documents, RPC, storage and tests.
// sources: harness/Kernels.java
// timeout: 300
import java.awt.geom.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.text.*;
import java.time.*;
import java.time.temporal.*;
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;
import java.util.stream.*;

public class Platforms {
    static int[] numbers = new Random(1).ints(1 << 14, 0, 1 << 24).toArray();
    static double[] samples = new Random(2).doubles(1 << 14, -1, 1).toArray();
    static String[] names = IntStream.range(0, 256).mapToObj(i -> "n" + Integer.toString(numbers[i], 36))
            .toArray(String[]::new);

    static <T> List<T> listOf(int count, IntFunction<T> make) {
        return IntStream.range(0, count).mapToObj(make).collect(Collectors.toCollection(ArrayList::new));
    }

    record Partition(String topic, int index) {}

    static List<Partition> partitions = listOf(400, i -> new Partition(names[i % 20], i / 20));

    // A consumer group's rebalance: hands each partition to the least loaded member, and lists those that moved.
    static long assignPartitions() {
        Map<String, List<Partition>> owned = new HashMap<>();
        TreeSet<String> byLoad = new TreeSet<>(Comparator.<String>comparingInt(member -> owned.get(member).size())
                .thenComparing(Comparator.naturalOrder()));
        for (int i = 0; i < 12; i++) {
            owned.put(names[100 + i], new ArrayList<>());
            byLoad.add(names[100 + i]);
        }
        for (Partition partition : partitions) {
            String member = byLoad.pollFirst();
            owned.get(member).add(partition);
            byLoad.add(member);
        }
        long sum = 0;
        for (String member : byLoad) {
            Set<Partition> moved = new LinkedHashSet<>(owned.get(member));
            moved.removeAll(partitions.subList(0, 40));
            sum = sum * 31 + moved.size() + moved.iterator().next().index();
        }
        return sum;
    }

    static byte[] wire = new byte[256];

    static int putField(int at, int tag, int value) { return putDigits(putDigits(at, tag, '='), value, '|'); }

    static int putDigits(int at, int value, char after) {
        int end = at + 1;
        for (int rest = value; rest >= 10; rest /= 10) end++;
        for (int i = end - 1; i >= at; i--, value /= 10) wire[i] = (byte) ('0' + value % 10);
        wire[end] = (byte) after;
        return end + 1;
    }

    // A trading session's messages: writes tag=value fields in decimal with a trailing checksum, and reads them back.
    static long tagValueMessages() {
        long sum = 0;
        for (int message = 0; message < 200; message++) {
            int end = 0, check = 0;
            for (int f = 0; f < 12; f++) end = putField(end, 8 + f * f * 3, numbers[message * 12 + f] >> 2 * f);
            for (int i = 0; i < end; i++) check += wire[i];
            end = putField(end, 10, check & 255);
            for (int at = 0; at < end; ) {
                int tag = 0, value = 0;
                for (byte b; (b = wire[at++]) != '='; ) tag = tag * 10 + b - '0';
                for (byte b; (b = wire[at++]) != '|'; ) value = value * 10 + b - '0';
                sum = sum * 31 + (tag ^ value);
            }
        }
        return sum;
    }

    static final class Rotation {
        float x, y, z, w = 1;

        Rotation set(float x, float y, float z, float w) {
            this.x = x; this.y = y; this.z = z; this.w = w;
            return this;
        }

        Rotation blend(Rotation a, Rotation b, float t) {
            float s = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w < 0 ? t - 1 : 1 - t;
            return set(a.x * s + b.x * t, a.y * s + b.y * t, a.z * s + b.z * t, a.w * s + b.w * t);
        }

        Rotation normalise() {
            float scale = 1 / (float) Math.sqrt(x * x + y * y + z * z + w * w);
            return set(x * scale, y * scale, z * scale, w * scale);
        }

        Rotation times(Rotation q) {
            return set(w * q.x + x * q.w + y * q.z - z * q.y, w * q.y + y * q.w + z * q.x - x * q.z,
                    w * q.z + z * q.w + x * q.y - y * q.x, w * q.w - x * q.x - y * q.y - z * q.z);
        }
    }

    static List<Rotation> pose = listOf(64, i -> new Rotation()), keyFrames = listOf(128, i -> new Rotation()
            .set((float) samples[i], (float) samples[i + 128], (float) samples[i + 256], 0.5f).normalise());

    // A game's skeleton: blends two key frames for each bone and chains it to its parent, in mutable quaternions.
    static long animateSkeleton() {
        long sum = 0;
        for (int frame = 0; frame < 60; frame++) {
            for (int bone = 1; bone < pose.size(); bone++) {
                pose.get(bone).blend(keyFrames.get(bone), keyFrames.get(bone + 64), frame / 60f).normalise()
                        .times(pose.get(bone / 2));
            }
            sum = sum * 31 + Float.floatToIntBits(pose.get(63).w);
        }
        return sum;
    }

    static final class Box {
        double left, bottom, right, top;
        List<Box> children;

        Box(double left, double bottom, double right, double top) {
            this.left = left; this.bottom = bottom; this.right = right; this.top = top;
        }

        boolean meets(Box b) { return b.left <= right && b.right >= left && b.bottom <= top && b.top >= bottom; }

        void visit(Box window, Consumer<Box> visitor) {
            if (!meets(window)) return;
            if (children == null) visitor.accept(this);
            else for (Box child : children) child.visit(window, visitor);
        }
    }

    static List<Box> boxes = listOf(2048,
            i -> new Box(samples[i], samples[i + 2048], samples[i] + 0.05, samples[i + 2048] + 0.05));
    static Box[] axis = new Box[300];

    // A physics engine's broad phase: orders bodies along one axis by insertion, and sweeps for overlapping pairs.
    static long sweepBodies() {
        for (int i = 0; i < axis.length; i++) {
            Box body = boxes.get(i);
            int at = i;
            for (; at > 0 && axis[at - 1].left > body.left; at--) axis[at] = axis[at - 1];
            axis[at] = body;
        }
        long sum = 0;
        for (int i = 0; i < axis.length; i++) {
            for (int j = i + 1; j < axis.length && axis[j].left <= axis[i].right; j++) {
                if (axis[i].meets(axis[j])) sum = sum * 31 + i * j;
            }
        }
        return sum;
    }

    static short[][][] voxels = new short[32][32][32];

    static {
        for (int i = 0; i < 600; i++) voxels[numbers[i] & 31][numbers[i] >> 5 & 31][numbers[i] >> 10 & 31] = (short) i;
    }

    // A voxel world's line of sight: steps rays from cell to cell until they hit a block or leave the chunk.
    static long castRays() {
        long sum = 0;
        for (int ray = 0; ray < 1500; ray += 3) {
            float dx = (float) samples[ray], dy = (float) samples[ray + 1], dz = (float) samples[ray + 2];
            float gapX = Math.abs(1 / dx), gapY = Math.abs(1 / dy), gapZ = Math.abs(1 / dz);
            float nextX = gapX / 2, nextY = gapY / 2, nextZ = gapZ / 2;
            int x = 16, y = 16, z = 16;
            while ((x | y | z) >>> 5 == 0 && voxels[x][y][z] == 0) {
                if (nextX < nextY && nextX < nextZ) { x += (int) Math.signum(dx); nextX += gapX; }
                else if (nextY < nextZ) { y += (int) Math.signum(dy); nextY += gapY; }
                else { z += (int) Math.signum(dz); nextZ += gapZ; }
            }
            sum = sum * 31 + (x << 12) + (y << 6) + z;
        }
        return sum;
    }

    static float slope(int cellX, int cellY, float x, float y) {
        return switch (numbers[(numbers[cellX & 255] + cellY) & 255] & 7) {
            case 0 -> x + y; case 1 -> x - y; case 2 -> y - x; case 3 -> -x - y;
            case 4 -> x; case 5 -> -x; case 6 -> y; default -> -y;
        };
    }

    static float ease(float from, float to, float t) { return from + (to - from) * t * t * (3 - 2 * t); }

    static int octaves = 4;

    // A terrain generator: sums octaves of gradient noise over a tile.
    static long terrainNoise() {
        float total = 0;
        for (int point = 0; point < 1024; point++) {
            float x = (point & 31) * 0.13f - 2, y = (point >> 5) * 0.13f - 2, weight = 1;
            for (int octave = 0; octave < octaves; octave++, x *= 2, y *= 2, weight /= 2) {
                int i = (int) Math.floor(x), j = (int) Math.floor(y);
                float u = x - i, v = y - j;
                total += weight * ease(ease(slope(i, j, u, v), slope(i + 1, j, u - 1, v), u),
                        ease(slope(i, j + 1, u, v - 1), slope(i + 1, j + 1, u - 1, v - 1), u), v);
            }
        }
        return Float.floatToIntBits(total);
    }

    static Box pack(List<Box> items, boolean across) {
        if (items.size() == 1) return items.get(0);
        items.sort(Comparator.comparingDouble(box -> across ? box.left : box.bottom));
        Box node = new Box(9, 9, -9, -9);
        int step = (items.size() + 3) / 4;
        node.children = listOf(items.size() / step, i -> pack(items.subList(i * step, i * step + step), !across));
        for (Box child : node.children) {
            node.left = Math.min(node.left, child.left);
            node.bottom = Math.min(node.bottom, child.bottom);
            node.right = Math.max(node.right, child.right);
            node.top = Math.max(node.top, child.top);
        }
        return node;
    }

    static Box rectangleTree = pack(new ArrayList<>(boxes), true);

    // A spatial index: visits the features of a tree of bounding rectangles that meet each query window.
    static long queryRectangles() {
        long sum = 0;
        for (Box window : boxes.subList(0, 200)) {
            List<Box> found = new ArrayList<>();
            rectangleTree.visit(window, found::add);
            sum = sum * 31 + found.size();
        }
        return sum;
    }

    static List<Point2D> outline = listOf(600, i -> new Point2D.Double(
            (1 + samples[i] / 20) * StrictMath.cos(i / 95.5), (1 + samples[i] / 20) * StrictMath.sin(i / 95.5)));

    static List<Point2D> clip(List<Point2D> ring, ToDoubleFunction<Point2D> inside) {
        if (ring.isEmpty()) return ring;
        List<Point2D> kept = new ArrayList<>();
        Point2D from = ring.get(ring.size() - 1);
        for (Point2D to : ring) {
            double a = inside.applyAsDouble(from), b = inside.applyAsDouble(to), t = a / (a - b);
            if (a < 0 != b < 0) {
                kept.add(new Point2D.Double(from.getX() + t * (to.getX() - from.getX()),
                        from.getY() + t * (to.getY() - from.getY())));
            }
            if (b >= 0) kept.add(to);
            from = to;
        }
        return kept;
    }

    // A map tiler: clips a polygon to the four sides of each tile.
    static long clipToTiles() {
        long sum = 0;
        for (int tile = 0; tile < 9; tile++) {
            double x = tile % 3 * 0.8 - 1.2, y = tile / 3 * 0.8 - 1.2;
            List<Point2D> strip = clip(clip(outline, p -> p.getX() - x), p -> x + 0.8 - p.getX());
            sum = sum * 31 + clip(clip(strip, p -> p.getY() - y), p -> y + 0.8 - p.getY()).hashCode();
        }
        return sum;
    }

    static double tolerance = 0.03;

    // A track simplifier: keeps the point farthest from each chord, and splits there until all are near enough.
    static long simplifyTrack() {
        boolean[] keep = new boolean[outline.size()];
        Stack<int[]> spans = new Stack<>();
        spans.push(new int[] {0, keep.length - 1});
        while (!spans.empty()) {
            int[] span = spans.pop();
            Line2D chord = new Line2D.Double(outline.get(span[0]), outline.get(span[1]));
            double most = tolerance;
            int farthest = -1;
            for (int i = span[0] + 1; i < span[1]; i++) {
                double distance = chord.ptSegDist(outline.get(i));
                if (distance > most) { most = distance; farthest = i; }
            }
            if (farthest < 0) continue;
            keep[farthest] = true;
            spans.push(new int[] {span[0], farthest});
            spans.push(new int[] {farthest, span[1]});
        }
        return Arrays.hashCode(keep);
    }

    static final class Order {
        int left;

        Order(int left) { this.left = left; }
    }

    // An exchange's order book: fills each order against the best price levels in order of arrival, and rests the rest.
    static long matchOrders() {
        NavigableMap<Long, LinkedList<Order>> bids = new TreeMap<>(Collections.reverseOrder()), asks = new TreeMap<>();
        long turnover = 0;
        for (int i = 0; i < 1000; i++) {
            boolean buy = (numbers[i] & 1) == 0;
            long limit = 10_000 + (numbers[i] >> 1) % 40;
            Order order = new Order(1 + (numbers[i] >> 12) % 90);
            var levels = (buy ? asks : bids).headMap(limit, true).entrySet().iterator();
            while (order.left > 0 && levels.hasNext()) {
                var level = levels.next();
                for (var queue = level.getValue().listIterator(); order.left > 0 && queue.hasNext(); ) {
                    Order resting = queue.next();
                    int filled = Math.min(order.left, resting.left);
                    turnover += filled * level.getKey();
                    order.left -= filled;
                    if ((resting.left -= filled) == 0) queue.remove();
                }
                if (level.getValue().isEmpty()) levels.remove();
            }
            if (order.left > 0) (buy ? bids : asks).computeIfAbsent(limit, price -> new LinkedList<>()).add(order);
        }
        return turnover;
    }

    static int steps = 250;
    static double rise = 1.0127, chance = 0.504, discount = 0.9998;
    static DoubleUnaryOperator payoff = spot -> Math.max(105 - spot, 0);

    // An option pricer: rolls a binomial lattice back in place, testing for early exercise at each node.
    static long priceOnLattice() {
        double[] values = new double[steps + 2], spots = new double[2 * steps + 1];
        Arrays.setAll(spots, i -> 100 * StrictMath.pow(rise, i - steps));
        for (int step = steps; step >= 0; step--) {
            for (int node = 0; node <= step; node++) {
                double held = discount * (chance * values[node + 1] + (1 - chance) * values[node]);
                values[node] = Math.max(held, payoff.applyAsDouble(spots[steps - step + 2 * node]));
            }
        }
        return Math.round(values[0] * 1e6);
    }

    static Set<MonthDay> holidays = new HashSet<>(listOf(14, i -> MonthDay.of(1 + i % 12, 15 + numbers[i] % 9)));
    static Set<DayOfWeek> weekend = EnumSet.of(DayOfWeek.SATURDAY, DayOfWeek.SUNDAY);
    static LocalDate issued = LocalDate.of(2021, 1, 31);

    // A bond's schedule: rolls coupon dates to business days, and counts the days that each period accrues.
    static long rollCoupons() {
        TemporalAdjuster following = TemporalAdjusters.ofDateAdjuster(day -> {
            while (weekend.contains(day.getDayOfWeek()) || holidays.contains(MonthDay.from(day))) day = day.plusDays(1);
            return day;
        });
        long sum = 0;
        LocalDate last = issued;
        for (int month = 1; month <= 360; month++) {
            LocalDate due = issued.plus(Period.ofMonths(month)).with(TemporalAdjusters.dayOfWeekInMonth(3,
                    DayOfWeek.FRIDAY)).with(following);
            sum = sum * 31 + ChronoUnit.DAYS.between(last, due) + due.get(IsoFields.QUARTER_OF_YEAR);
            last = due;
        }
        return sum;
    }

    static String genome = Arrays.stream(numbers, 0, 4096).mapToObj(n -> "ACGT".substring(n & 3, (n & 3) + 1))
            .collect(Collectors.joining());
    static int seedLength = 15, seedWindow = 10;

    // A read mapper's seeds: rolls a packed word along both strands, and picks the least hash of each window.
    static long pickMinimisers() {
        long forward = 0, reverse = 0, mask = (1L << 2 * seedLength) - 1, last = 0, sum = 0;
        long[] recent = new long[seedWindow];
        for (int i = 0; i < genome.length(); i++) {
            long base = switch (genome.charAt(i)) { case 'A' -> 0; case 'C' -> 1; case 'G' -> 2; default -> 3; };
            forward = (forward << 2 | base) & mask;
            reverse = reverse >>> 2 | 3 - base << 2 * seedLength - 2;
            recent[i % seedWindow] = Math.min(forward, reverse) * 0x9e3779b97f4a7c15L;
            long least = -1;
            for (long hash : recent) if (Long.compareUnsigned(hash, least) < 0) least = hash;
            if (least != last) sum = sum * 31 + (last = least);
        }
        return sum;
    }

    enum Step {
        M(true, true), I(true, false), D(false, true), S(true, false);

        final boolean onRead, onReference;

        Step(boolean onRead, boolean onReference) { this.onRead = onRead; this.onReference = onReference; }
    }

    static List<String> alignments = listOf(200,
            i -> i % 5 + "S" + (20 + numbers[i] % 30) + "M" + (1 + i % 3) + "ID".charAt(i & 1) + "35M");

    // A variant caller's pile-up: parses each read's edit string, and tallies its bases at each reference position.
    static long pileUpReads() {
        int[][] tally = new int[512][4];
        for (int read = 0; read < alignments.size(); read++) {
            String edits = alignments.get(read);
            for (int i = 0, from = 0, at = read * 2, base = at; i < edits.length(); i++) {
                if (Character.isDigit(edits.charAt(i))) continue;
                int length = Integer.parseInt(edits, from, i, 10);
                Step step = Step.valueOf(String.valueOf(edits.charAt(i)));
                if (step == Step.M) for (int k = 0; k < length; k++) tally[at + k][genome.charAt(base + k) >> 1 & 3]++;
                if (step.onRead) base += length;
                if (step.onReference) at += length;
                from = i + 1;
            }
        }
        return Arrays.deepHashCode(tally);
    }

    static int foldLength = 96;

    // An RNA folder: fills a ragged table with the most base pairs that each span can hold.
    static long foldStrand() {
        char[] bases = genome.substring(0, foldLength).toCharArray();
        short[][] best = new short[bases.length][];
        for (int last = 0; last < bases.length; last++) {
            best[last] = new short[last + 1];
            for (int first = last - 4; first >= 0; first--) {
                int pair = bases[first] + bases[last];
                int most = best[last - 1][first + 1] + (pair == 'A' + 'T' || pair == 'C' + 'G' ? 1 : 0);
                for (int cut = first; cut < last; cut++) most = Math.max(most, best[cut][first] + best[last][cut + 1]);
                best[last][first] = (short) most;
            }
        }
        return Arrays.hashCode(best[bases.length - 1]);
    }

    static final class Vertex {
        List<Vertex> successors = new ArrayList<>();
        BitSet uses = new BitSet(), defines = new BitSet(), live;
    }

    static List<Vertex> graph = listOf(300, i -> new Vertex());

    static {
        for (int i = 0; i < graph.size(); i++) {
            Vertex vertex = graph.get(i);
            if (i + 1 < graph.size()) vertex.successors.add(graph.get(i + 1));
            if (i % 3 == 0) vertex.successors.add(graph.get(Math.floorMod(i + numbers[i] % 16 - 9, graph.size())));
            vertex.uses.set(numbers[i] % 200);
            for (int k = 1; k < 6; k++) vertex.defines.set(numbers[i + 300 * k] % 200);
        }
    }

    // A compiler's liveness analysis: repeats the transfer of bit sets over basic blocks until nothing changes.
    static long liveVariables() {
        for (Vertex block : graph) block.live = new BitSet();
        for (boolean changed = true; changed; ) {
            changed = false;
            for (ListIterator<Vertex> blocks = graph.listIterator(graph.size()); blocks.hasPrevious(); ) {
                Vertex block = blocks.previous();
                BitSet live = (BitSet) block.live.clone();
                for (Vertex next : block.successors) live.or(next.live);
                live.andNot(block.defines);
                live.or(block.uses);
                changed |= !live.equals(block.live);
                block.live = live;
            }
        }
        return graph.stream().mapToLong(block -> block.live.cardinality()).sum();
    }

    sealed interface Type {}

    record Applied(String name, List<Type> arguments) implements Type {}

    static final class Unknown implements Type { Type bound; }

    static Type resolve(Type type) {
        return type instanceof Unknown unknown && unknown.bound != null ? unknown.bound = resolve(unknown.bound) : type;
    }

    static boolean occurs(Unknown unknown, Type type) {
        return resolve(type) instanceof Applied applied
                ? applied.arguments().stream().anyMatch(inner -> occurs(unknown, inner)) : resolve(type) == unknown;
    }

    static int unify(Type left, Type right) {
        Type a = resolve(left), b = resolve(right);
        if (a == b) return 0;
        if (a instanceof Unknown unknown) {
            if (occurs(unknown, b)) return 1;
            unknown.bound = b;
            return 0;
        }
        if (!(a instanceof Applied x && b instanceof Applied y)) return unify(b, a);
        if (!x.name().equals(y.name())) return 1;
        int errors = 0;
        for (int i = 0; i < x.arguments().size(); i++) errors += unify(x.arguments().get(i), y.arguments().get(i));
        return errors;
    }

    static Type instantiate(int seed, int depth, List<Unknown> fresh) {
        int pick = numbers[seed & 8191];
        if (depth == 0 || pick % 7 == 0) return (pick & 8) == 0 ? fresh.get(pick >> 4 & 7)
                : new Applied(names[1 + (pick & 1)], List.of());
        return new Applied(names[0],
                List.of(instantiate(2 * seed, depth - 1, fresh), instantiate(2 * seed + 1, depth - 1, fresh)));
    }

    // A type checker: instantiates pairs of signatures with fresh variables and unifies them, with an occurs check.
    static long unifyTypes() {
        long sum = 0;
        for (int call = 0; call < 100; call++) {
            List<Unknown> fresh = new ArrayList<>();
            while (fresh.size() < 8) fresh.add(new Unknown());
            sum = sum * 31 + unify(instantiate(100 + call, 4, fresh), instantiate(300 + call, 4, fresh));
        }
        return sum;
    }

    static int instructionCount = 1200;

    // An optimiser's value numbering: finds repeated expressions by keys that are lists of operator and operands.
    static long numberValues() {
        Map<List<Object>, Integer> known = new HashMap<>();
        int[] valueOf = new int[instructionCount];
        for (int i = 1; i < valueOf.length; i++) {
            int pick = numbers[i], a = valueOf[(pick >> 2) % Math.min(i, 12)], b = valueOf[(pick >> 12) % i / 40];
            char operator = "+*-/".charAt(pick & 3);
            boolean swap = (pick & 3) < 2 && a > b;
            Integer earlier = known.putIfAbsent(Arrays.asList(operator, swap ? b : a, swap ? a : b), i);
            valueOf[i] = Objects.requireNonNullElse(earlier, i);
        }
        return Arrays.hashCode(valueOf) + known.size();
    }

    static Map<String, Set<String>> follows = new LinkedHashMap<>();

    static {
        for (int i = 0; i < 1200; i++) {
            follows.computeIfAbsent(names[i % 120], name -> new LinkedHashSet<>()).add(names[numbers[i] % 120]);
        }
    }

    // A graph library's clustering: counts the neighbours that the two ends of each edge share, through set views.
    static long countTriangles() {
        long sum = 0;
        for (Set<String> near : Collections.unmodifiableMap(follows).values()) {
            for (String other : Collections.unmodifiableSet(near)) {
                Set<String> far = Collections.unmodifiableSet(follows.get(other));
                for (String third : near) if (far.contains(third)) sum++;
            }
        }
        return sum;
    }

    static final class Arc {
        int to, capacity, flow;
        Arc back, next;
    }

    static Arc[] firstArc = new Arc[128];

    static Arc addArc(int from, int to, int capacity) {
        Arc arc = new Arc();
        arc.to = to;
        arc.capacity = capacity;
        arc.next = firstArc[from];
        return firstArc[from] = arc;
    }

    static {
        for (int i = 0; i < 1024; i++) {
            int from = i & 127, to = numbers[i] & 127;
            Arc arc = addArc(from, to, 1 + (numbers[i] >> 8) % (from == 0 || to == 127 ? 200 : 20));
            (arc.back = addArc(to, from, 0)).back = arc;
        }
    }

    // A network's maximum flow: pushes along shortest paths of linked residual arcs until the sink is cut off.
    static long maximumFlow() {
        for (Arc first : firstArc) for (Arc arc = first; arc != null; arc = arc.next) arc.flow = 0;
        int sink = firstArc.length - 1;
        int[] queue = new int[firstArc.length];
        for (long total = 0; ; ) {
            Arc[] via = new Arc[firstArc.length];
            for (int head = 0, tail = 1; head < tail && via[sink] == null; head++) {
                for (Arc arc = firstArc[queue[head]]; arc != null; arc = arc.next) {
                    if (arc.flow < arc.capacity && arc.to != 0 && via[arc.to] == null) {
                        via[queue[tail++] = arc.to] = arc;
                    }
                }
            }
            if (via[sink] == null) return total;
            int room = Integer.MAX_VALUE;
            for (Arc a = via[sink]; a != null; a = via[a.back.to]) room = Math.min(room, a.capacity - a.flow);
            for (Arc a = via[sink]; a != null; a = via[a.back.to]) a.back.flow = -(a.flow += room);
            total += room;
        }
    }

    static Path2D glyph = new Path2D.Float();

    static {
        glyph.moveTo(0, 0);
        for (int i = 0; i < 64; i += 4) glyph.quadTo(samples[i], samples[i + 1], samples[i + 2], samples[i + 3]);
        glyph.closePath();
    }

    // A page renderer's text: places a glyph's outline by a matrix, and flattens its curves into lines.
    static long flattenGlyphs() {
        long sum = 0;
        float[] point = new float[6];
        for (int i = 0; i < 30; i++) {
            AffineTransform matrix = AffineTransform.getTranslateInstance(i * 9, 700);
            matrix.concatenate(new AffineTransform(12, 0, i % 2 * 3, -12, 0, 0));
            for (PathIterator path = glyph.getPathIterator(matrix, 0.1); !path.isDone(); path.next()) {
                sum = sum * 31 + path.currentSegment(point) + Math.round(point[0] * 16) + Math.round(point[1] * 16);
            }
        }
        return sum;
    }

    static Map<String, Object> sheet = new HashMap<>();

    static {
        for (int row = 1; row <= 150; row++) {
            sheet.put("A" + row, row % 10 == 0 ? names[row] : (Object) samples[row]);
            sheet.put("B" + row, new String[] {"A" + row, "A" + (row + 1), "*", "B" + (row + 1), "+"});
            sheet.put("C" + row, new String[] {"B" + row, "A" + row, "+", "C" + (row + 7), "+"});
        }
    }

    static Object evaluate(String cell, Map<String, Object> cache) {
        Object content = cache.getOrDefault(cell, sheet.get(cell));
        if (!(content instanceof String[] tokens)) return content == null ? "" : content;
        Deque<Object> operands = new ArrayDeque<>();
        for (String token : tokens) {
            if (Character.isLetter(token.charAt(0))) {
                operands.push(evaluate(token, cache));
                continue;
            }
            double b = operands.pop() instanceof Number n ? n.doubleValue() : 0;
            double a = operands.pop() instanceof Number n ? n.doubleValue() : 0;
            operands.push(token.equals("+") ? a + b : a * b);
        }
        cache.put(cell, operands.peek());
        return operands.pop();
    }

    // A spreadsheet's recalculation: evaluates postfix formulas over cells of mixed types, caching each result.
    static long recalculateSheet() {
        Map<String, Object> cache = new HashMap<>();
        long sum = 0;
        for (int row = 150; row > 0; row--) sum = sum * 31 + evaluate("C" + row, cache).hashCode();
        return sum;
    }

    static String paragraph = String.join(" ", Arrays.copyOf(names, 80));
    static AttributedCharacterIterator.Attribute[] styles = {AttributedCharacterIterator.Attribute.LANGUAGE,
            AttributedCharacterIterator.Attribute.READING, AttributedCharacterIterator.Attribute.INPUT_METHOD_SEGMENT};

    // A slide's rich text: applies overlapping styles to ranges of a paragraph, and walks the runs that result.
    static long styleRuns() {
        AttributedString text = new AttributedString(paragraph);
        for (int i = 0; i < 60; i++) {
            int from = numbers[i] % (paragraph.length() - 30);
            text.addAttribute(styles[i % 3], names[i & 7], from, from + 1 + i % 29);
        }
        long sum = 0;
        for (var runs = text.getIterator(); runs.current() != CharacterIterator.DONE; ) {
            sum = sum * 31 + runs.getAttributes().size() + Objects.hashCode(runs.getAttribute(styles[0]));
            runs.setIndex(runs.getRunLimit());
        }
        return sum;
    }

    interface Listener { void onMessage(long message); }

    static class Forwarding implements Listener {
        final Listener next;

        Forwarding(Listener next) { this.next = next; }

        public void onMessage(long message) { next.onMessage(message); }
    }

    static List<BiFunction<Listener, Properties, Listener>> interceptors = List.of(
            (next, headers) -> new Forwarding(next),
            (next, headers) -> new Forwarding(next) {
                public void onMessage(long message) { super.onMessage(message + headers.getProperty("user").length()); }
            },
            (next, headers) -> new Forwarding(next) {
                final AtomicInteger credit = new AtomicInteger(3);

                public void onMessage(long message) { if (credit.getAndDecrement() > 0) super.onMessage(message); }
            },
            (next, headers) -> {
                long deadline = Duration.parse(headers.getProperty("timeout", "PT1.5S")).toMillis();
                return message -> next.onMessage(Math.min(message, deadline));
            });

    // An RPC client's call: wraps a listener in a fresh chain of interceptors, and streams a few messages through it.
    static long interceptCalls() {
        LongSummaryStatistics received = new LongSummaryStatistics();
        for (int call = 0; call < 150; call++) {
            Properties headers = new Properties();
            headers.setProperty("user", names[call]);
            Listener listener = received::accept;
            for (var interceptor : interceptors) listener = interceptor.apply(listener, headers);
            for (int i = 0; i < 4; i++) listener.onMessage(numbers[call + i] & 2047);
        }
        return received.getSum() + received.getCount();
    }

    static final class Backend {
        static final AtomicIntegerFieldUpdater<Backend> PENDING =
                AtomicIntegerFieldUpdater.newUpdater(Backend.class, "pending");
        volatile int pending;
        volatile double latency = 1;

        double cost() { return latency * (pending + 1); }
    }

    // A client's load balancer: takes the cheaper of two random backends, by calls in flight and smoothed latency.
    static long balanceCalls() {
        List<Backend> backends = listOf(24, i -> new Backend());
        AtomicReferenceArray<Backend> inFlight = new AtomicReferenceArray<>(64);
        SplittableRandom random = new SplittableRandom(numbers[0]);
        long sum = 0;
        for (int call = 0; call < 2000; call++) {
            Backend a = backends.get(random.nextInt(24)), b = backends.get(random.nextInt(24));
            Backend chosen = Double.compare(a.cost(), b.cost()) <= 0 ? a : b;
            sum = sum * 31 + Backend.PENDING.incrementAndGet(chosen);
            Backend done = inFlight.getAndSet(call & 63, chosen);
            if (done == null) continue;
            Backend.PENDING.decrementAndGet(done);
            done.latency += (random.nextDouble(0.5, 2) - done.latency) / 8;
        }
        return sum;
    }

    static ByteBuffer page = ByteBuffer.allocate(8192);
    static List<byte[]> rowKeys = listOf(256, i -> ("row/" + names[i]).getBytes(StandardCharsets.US_ASCII));

    // A B-tree's slotted page: finds each key's slot, shifts the directory, and adds the record at the far end.
    static long fillSlottedPage() {
        byte[] bytes = page.array();
        int count = 0, free = bytes.length;
        for (byte[] key : rowKeys) {
            int low = 0;
            for (int high = count; low < high; ) {
                int middle = low + high >>> 1, at = page.getChar(2 * middle) + 1;
                if (Arrays.compareUnsigned(bytes, at, at + bytes[at - 1], key, 0, key.length) < 0) low = middle + 1;
                else high = middle;
            }
            free -= key.length + 9;
            page.put(free, (byte) key.length).put(free + 1, key).putLong(free + 1 + key.length, count);
            System.arraycopy(bytes, 2 * low, bytes, 2 * low + 2, 2 * (count++ - low));
            page.putChar(2 * low, (char) free);
        }
        return page.slice(0, 2 * count).hashCode();
    }

    record Version(long writer, int value, Version older) {}

    record Snapshot(long horizon, long[] open) {
        boolean sees(long writer) { return writer < horizon && Arrays.binarySearch(open, writer) < 0; }
    }

    static int rowCount = 256;

    // A multi-version store: stacks new versions on rows, and scans them as transactions of different ages see them.
    static long readSnapshots() {
        AtomicReferenceArray<Version> rows = new AtomicReferenceArray<>(rowCount);
        for (int writer = 0; writer < 2000; writer++) {
            int id = writer;
            rows.updateAndGet(numbers[id] % rowCount, older -> new Version(id, numbers[id + 1], older));
        }
        long sum = 0;
        for (long horizon = 200; horizon <= 2000; horizon += 200) {
            Snapshot view = new Snapshot(horizon, LongStream.iterate(horizon - 90, id -> id + 7).limit(12).toArray());
            for (int row = 0; row < rowCount; row++) {
                Version version = rows.getAcquire(row);
                while (version != null && !view.sees(version.writer())) version = version.older();
                if (version != null) sum += version.value();
            }
        }
        return sum;
    }

    record Invocation(String method, Object... arguments) {}

    static List<Invocation> recorded = listOf(200,
            i -> new Invocation(names[i % 4], i % 7, i % 3 == 0 ? null : names[i % 9], new int[] {i % 2, 1}));

    // A mocking library's verification: filters recorded calls by matchers of arguments, and describes near misses.
    static long verifyMocks() {
        long sum = 0;
        for (Invocation wanted : recorded.subList(0, 16)) {
            List<Predicate<Object>> matchers = List.of(Predicate.isEqual(wanted.arguments()[0]),
                    Predicate.not(Objects::isNull).and(CharSequence.class::isInstance),
                    actual -> Objects.deepEquals(actual, wanted.arguments()[2]));
            Map<Boolean, List<Invocation>> calls = recorded.stream().filter(c -> c.method().equals(wanted.method()))
                    .collect(Collectors.partitioningBy(
                            c -> IntStream.range(0, 3).allMatch(i -> matchers.get(i).test(c.arguments()[i]))));
            sum = sum * 31 + calls.get(true).size() + Arrays.deepToString(calls.get(false).get(0).arguments()).length();
        }
        return sum;
    }

    static Predicate<List<Integer>> fails = list -> list.size() > 3 && Collections.max(list) - list.get(0) > 5000;

    // A property tester's shrinker: lazily tries shorter lists and smaller elements while the property still fails.
    static long shrinkExample() {
        List<Integer> smallest = listOf(24, i -> numbers[i] >> (i == 0 ? 12 : 4));
        for (long rounds = 0; ; rounds++) {
            List<Integer> current = smallest;
            Stream<List<Integer>> shorter = IntStream.range(0, current.size()).mapToObj(i ->
                    Stream.concat(current.stream().limit(i), current.stream().skip(i + 1)).toList());
            Stream<List<Integer>> smaller = IntStream.range(0, current.size()).filter(i -> current.get(i) > 0)
                    .mapToObj(i -> listOf(current.size(), k -> current.get(k) / (k == i ? 2 : 1)));
            Iterator<List<Integer>> failing = Stream.concat(shorter, smaller).filter(fails).iterator();
            if (!failing.hasNext()) return rounds * 31 + current.hashCode();
            smallest = failing.next();
        }
    }

    static boolean[] probes;

    static boolean[] probes() { return probes != null ? probes : (probes = new boolean[8]); }

    static int gradeCovered(int value) {
        boolean[] hit = probes();
        if (value % 3 == 0) { hit[0] = true; return 1; }
        hit[1] = true;
        if (value < 1 << 20) { hit[2] = true; return 2; }
        hit[3] = true;
        return value & 7;
    }

    // Code under a coverage agent: each method fetches its class's array of probes, and each branch sets one.
    static long coverageProbes() {
        probes = null;
        boolean[] hit = probes();
        long sum = 0;
        for (int value : numbers) {
            hit[4] = true;
            sum += gradeCovered(value);
            hit[5] = true;
        }
        return sum + Arrays.hashCode(hit);
    }

    public static void main(String[] args) throws Throwable {
        Kernels.measure(args, "assignPartitions", Platforms::assignPartitions);
        Kernels.measure(args, "tagValueMessages", Platforms::tagValueMessages);
        Kernels.measure(args, "animateSkeleton", Platforms::animateSkeleton);
        Kernels.measure(args, "sweepBodies", Platforms::sweepBodies);
        Kernels.measure(args, "castRays", Platforms::castRays);
        Kernels.measure(args, "terrainNoise", Platforms::terrainNoise);
        Kernels.measure(args, "queryRectangles", Platforms::queryRectangles);
        Kernels.measure(args, "clipToTiles", Platforms::clipToTiles);
        Kernels.measure(args, "simplifyTrack", Platforms::simplifyTrack);
        Kernels.measure(args, "matchOrders", Platforms::matchOrders);
        Kernels.measure(args, "priceOnLattice", Platforms::priceOnLattice);
        Kernels.measure(args, "rollCoupons", Platforms::rollCoupons);
        Kernels.measure(args, "pickMinimisers", Platforms::pickMinimisers);
        Kernels.measure(args, "pileUpReads", Platforms::pileUpReads);
        Kernels.measure(args, "foldStrand", Platforms::foldStrand);
        Kernels.measure(args, "liveVariables", Platforms::liveVariables);
        Kernels.measure(args, "unifyTypes", Platforms::unifyTypes);
        Kernels.measure(args, "numberValues", Platforms::numberValues);
        Kernels.measure(args, "countTriangles", Platforms::countTriangles);
        Kernels.measure(args, "maximumFlow", Platforms::maximumFlow);
        Kernels.measure(args, "flattenGlyphs", Platforms::flattenGlyphs);
        Kernels.measure(args, "recalculateSheet", Platforms::recalculateSheet);
        Kernels.measure(args, "styleRuns", Platforms::styleRuns);
        Kernels.measure(args, "interceptCalls", Platforms::interceptCalls);
        Kernels.measure(args, "balanceCalls", Platforms::balanceCalls);
        Kernels.measure(args, "fillSlottedPage", Platforms::fillSlottedPage);
        Kernels.measure(args, "readSnapshots", Platforms::readSnapshots);
        Kernels.measure(args, "verifyMocks", Platforms::verifyMocks);
        Kernels.measure(args, "shrinkExample", Platforms::shrinkExample);
        Kernels.measure(args, "coverageProbes", Platforms::coverageProbes);
    }
}
