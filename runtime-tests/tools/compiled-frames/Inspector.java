import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

public class Inspector {
    static Session session;
    static VirtualMachine vm;
    static ReferenceType subject;

    static void changeLocals() throws Exception {
        ThreadReference thread = session.runTo(subject, "pause");
        Session.show("callers of a breakpoint", thread, 4);
        Session.set(thread.frame(2), "label", vm.mirrorOf("much longer"));
        StackFrame middle = thread.frame(2);
        ObjectReference cell = (ObjectReference) middle.getValue(middle.visibleVariableByName("cell"));
        cell.setValue(cell.referenceType().fieldByName("value"), vm.mirrorOf(100));
        Session.show("after changing one", thread, 3);
        for (MonitorInfo monitor : thread.ownedMonitorsAndFrames()) {
            System.out.println("holds a monitor at depth " + monitor.stackDepth() + ", entered " + monitor.monitor().entryCount());
        }
        // The loop in `leaf` would stop twice more.
        Session.set(thread.frame(1), "i", vm.mirrorOf(2));
    }

    static void leaveFrames() throws Exception {
        ThreadReference thread = session.runTo(subject, "pause");
        thread.popFrames(thread.frame(2));
        Session.show("three frames popped", thread, 1);
        thread.forceEarlyReturn(vm.mirrorOf(42));
    }

    static void stopAtException() throws Exception {
        session.runTo(subject, "warmedUp");
        ReferenceType type = vm.classesByName("java.lang.ArrayIndexOutOfBoundsException").get(0);
        ExceptionEvent thrown = session.await(session.requests.createExceptionRequest(type, true, true), ExceptionEvent.class);
        Session.show("thrown, to be caught at " + thrown.catchLocation(), thrown.thread(), 2);
        session.step(thrown.thread(), StepRequest.STEP_OVER);
        Session.show("stepped to the handler", thrown.thread(), 1);
    }

    static void traceMethods() throws Exception {
        for (int i = 0; i < 3; i++) {
            MethodEntryRequest request = session.requests.createMethodEntryRequest();
            request.addClassFilter(subject);
            System.out.println("entered " + session.await(request, MethodEntryEvent.class).method().name());
        }
        for (int i = 0; i < 3; i++) {
            MethodExitRequest request = session.requests.createMethodExitRequest();
            request.addClassFilter(subject);
            MethodExitEvent exit = session.await(request, MethodExitEvent.class);
            System.out.println("left " + exit.method().name() + " with " + exit.returnValue());
        }
    }

    static void swapCode(Path classes) throws Exception {
        ThreadReference thread = session.runTo(subject, "pause");
        String file = new String(Files.readAllBytes(classes.resolve("Subject.class")), StandardCharsets.ISO_8859_1);
        vm.redefineClasses(Collections.singletonMap(subject, file.replace("old text", "new text").getBytes(StandardCharsets.ISO_8859_1)));
        for (StackFrame frame : thread.frames()) System.out.println("obsolete: " + frame.location().method().isObsolete());
    }

    static void endLoop() throws Exception {
        session.runTo(subject, "warmedUp");
        ThreadReference spinner = vm.allThreads().stream().filter(it -> it.name().equals("spinner")).findFirst().get();
        System.out.println("suspended in " + spinner.frame(0).location().method().name());
        Session.set(spinner.frame(0), "goesOn", vm.mirrorOf(false));
    }

    public static void main(String[] args) throws Exception {
        session = new Session(args[0], "-Xbatch", "-cp", args[1], "Subject");
        vm = session.vm;
        subject = session.awaitClass("Subject");
        changeLocals();
        leaveFrames();
        stopAtException();
        traceMethods();
        swapCode(Paths.get(args[1]));
        endLoop();
        System.out.println(session.finish());
    }
}
