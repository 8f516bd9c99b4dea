import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;

public class Dispatcher {
    public static void main(String[] args) throws Exception {
        Session session = new Session(args[0], "-cp", args[1], "Couriers");
        ReferenceType couriers = session.awaitClass("Couriers");
        ThreadReference courier = session.runTo(couriers, "deliver");
        System.out.println(courier.name() + " is virtual: " + courier.isVirtual() + ", in " + courier.threadGroup().name());
        for (int i = 0; i < 4; i++) {
            session.step(courier, StepRequest.STEP_OVER);
            Session.show("stepped", courier, 1);
        }
        Session.set(courier.frame(0), "parcels", session.vm.mirrorOf(40));

        session.runTo(couriers, "allParked");
        ThreadReference waiter = (ThreadReference) couriers.getValue(couriers.fieldByName("waiter"));
        System.out.println(waiter.name() + " waits: " + (waiter.status() == ThreadReference.THREAD_STATUS_WAIT));
        for (StackFrame frame : waiter.frames()) {
            if (!frame.location().declaringType().equals(couriers)) continue;
            System.out.println(frame.location() + " " + frame.getValue(frame.visibleVariableByName("place")));
        }
        System.out.println("parcels in its frames: " + session.vm.classesByName("Couriers$Parcel").get(0).instances(0).size());
        Location afterGate = couriers.locationsOfLine(25).get(0);
        BreakpointEvent hit = session.await(session.requests.createBreakpointRequest(afterGate), BreakpointEvent.class);
        Session.show("mounted again: " + hit.thread().equals(waiter), waiter, 1);
        System.out.println(session.finish());
    }
}
