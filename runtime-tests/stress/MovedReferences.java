// Passes the only reference to each of many old objects from place to place while the collector marks, by every way of
// writing one. An object that the marker missed would be swept, and its contents would be wrong.
// vm: -Xmx200m
// modes: default cycles
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import sun.misc.Unsafe;

public class MovedReferences {
    static final int PARCELS = 4000, ROUNDS = 120;

    record Parcel(int id, int[] contents, String label) {}

    static final class Box implements Cloneable {
        Object held;

        Box copy() {
            try {
                return (Box) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final class Shelf {
        final Box[] boxes = new Box[PARCELS];
        final Object[] array = new Object[PARCELS];
        final AtomicReferenceArray<Object> atomics = new AtomicReferenceArray<>(PARCELS);

        Shelf() {
            Arrays.setAll(boxes, index -> new Box());
        }

        /** Removes the parcel from wherever it is. */
        Parcel take(int id) {
            Object found = boxes[id].held != null ? boxes[id].held : array[id] != null ? array[id] : atomics.get(id);
            boxes[id].held = array[id] = null;
            atomics.lazySet(id, null);
            return (Parcel) found;
        }

        void put(int id, Object parcel, int way) throws Exception {
            switch (way) {
                case 0 -> boxes[id].held = parcel;
                case 1 -> array[id] = parcel;
                case 2 -> System.arraycopy(new Object[] {parcel}, 0, array, id, 1);
                case 3 -> HELD.setVolatile(boxes[id], parcel);
                case 4 -> HELD.compareAndSet(boxes[id], null, parcel);
                case 5 -> atomics.getAndSet(id, parcel);
                case 6 -> UNSAFE.putObject(boxes[id], OFFSET, parcel);
                case 7 -> FIELD.set(boxes[id], parcel);
                case 8 -> Array.set(array, id, parcel);
                case 9 -> Arrays.fill(array, id, id + 1, parcel);
                default -> {
                    Box box = new Box();
                    box.held = parcel;
                    boxes[id] = box.copy();
                }
            }
        }
    }

    static final Unsafe UNSAFE;
    static final VarHandle HELD;
    static final Field FIELD;
    static final long OFFSET;
    static volatile Object garbage;

    static {
        try {
            Field unsafe = Unsafe.class.getDeclaredField("theUnsafe");
            unsafe.setAccessible(true);
            UNSAFE = (Unsafe) unsafe.get(null);
            FIELD = Box.class.getDeclaredField("held");
            OFFSET = UNSAFE.objectFieldOffset(FIELD);
            HELD = MethodHandles.lookup().unreflectVarHandle(FIELD);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Parcel parcel(int id) {
        int[] contents = new int[id % 90];
        Arrays.fill(contents, id);
        return new Parcel(id, contents, ("parcel " + id).intern());
    }

    static long work(int seed) throws Exception {
        Shelf[] shelves = {new Shelf(), new Shelf()};
        WeakReference<?>[] watchers = new WeakReference<?>[PARCELS];
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            for (int id = 0; id < PARCELS; id++) {
                Parcel parcel = shelves[round % 2].take(id);
                if (parcel == null || (id + round) % 37 == 0) {
                    // The last one may have died or not, but if it can be had, it is whole.
                    parcel = watchers[id] == null ? null : (Parcel) watchers[id].get();
                    if (parcel == null) watchers[id] = new WeakReference<>(parcel = parcel(id));
                }
                boolean isWhole = parcel.id == id && parcel.contents.length == id % 90 && watchers[id].get() == parcel;
                if (!isWhole || id % 16 == 0 && parcel.label != ("parcel " + id).intern()) throw new AssertionError(parcel);
                for (int item : parcel.contents) sum += item;
                garbage = new byte[40];
                // Some are left to the weak reference alone for a round.
                if ((id + round) % 11 != seed) shelves[(round + 1) % 2].put(id, parcel, (id + 3 * round) % 11);
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        var other = new java.util.concurrent.FutureTask<>(() -> work(1));
        new Thread(other).start();
        System.out.println(work(0) + " " + other.get());
    }
}
