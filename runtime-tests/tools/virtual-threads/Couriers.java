import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** The program under the debugger. */
public class Couriers {
    static final CountDownLatch GATE = new CountDownLatch(1);
    static Thread waiter;

    static void deliver() {
        int parcels = 3;
        LockSupport.parkNanos(1_000_000);
        parcels += 1;
        Thread.yield();
        System.out.println("delivered " + parcels);
    }

    static void await() {
        String place = "gate";
        Parcel parcel = new Parcel();
        try {
            GATE.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        System.out.println("passed the " + place + " with a " + parcel.getClass().getSimpleName());
    }

    static class Parcel {}

    static void allParked() {}

    public static void main(String[] args) throws Exception {
        Thread.ofVirtual().name("courier").start(Couriers::deliver).join();
        waiter = Thread.ofVirtual().name("waiter").start(Couriers::await);
        while (waiter.getState() != Thread.State.WAITING) Thread.yield();
        allParked();
        GATE.countDown();
        waiter.join();
    }
}
