/** The Java half of edges.c. */
public class Edges {
    static native Object relay(Object item, int rounds);
    static native Object leaveFramesPushed(Object item);
    static native boolean truthy(int value);
    static native void cleanUpAfterThrowing(int[] array);
    static native int registerMissing();
    static native int detachWithFrames();

    static Object next(Object item) {
        int[] next = new int[2000];
        next[0] = ((int[]) leaveFramesPushed(item))[0] + 1;
        return next;
    }

    public static void main(String[] args) {
        System.loadLibrary("edges");
        System.out.println(((int[]) relay(new int[1], 20_000))[0]);
        System.out.println(truthy(2) + " " + (truthy(2) == truthy(1)) + " " + truthy(256));
        int[] array = new int[1];
        try {
            cleanUpAfterThrowing(array);
        } catch (IllegalStateException e) {
            System.out.println(e + " " + array[0] + " " + Thread.holdsLock(array));
        }
        try {
            registerMissing();
        } catch (NoSuchMethodError e) {
            System.out.println(e);
        }
        System.out.println(detachWithFrames());
    }
}
