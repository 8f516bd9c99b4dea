import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;

public class Ide {
    static Session session;
    static ReferenceType edited;
    static ThreadReference thread;

    static void stepThroughTheJdk() throws Exception {
        session.step(thread, StepRequest.STEP_OUT);
        StepRequest request = session.requests.createStepRequest(thread, StepRequest.STEP_LINE, StepRequest.STEP_INTO);
        request.addClassExclusionFilter("java.*");
        Location location = session.await(request, StepEvent.class).location();
        System.out.println("stepped into " + location.method().name() + " at " + location.codeIndex());
    }

    static void traceMethods() throws Exception {
        session.runTo(edited, "pause");
        MethodEntryRequest entry = session.requests.createMethodEntryRequest();
        entry.addThreadFilter(thread);
        entry.addClassFilter("java.lang.Object");
        System.out.println("entered " + session.await(entry, MethodEntryEvent.class).method() + " from " + thread.frame(1).location());
        MethodExitRequest exit = session.requests.createMethodExitRequest();
        exit.addClassFilter(edited);
        System.out.println("leaving " + session.await(exit, MethodExitEvent.class).method().name());
        thread.ownedMonitorsAndFrames().forEach(monitor -> System.out.println("a monitor at depth " + monitor.stackDepth()));
    }

    static void dropFrame(String method) throws Exception {
        session.runTo(edited, method);
        thread.popFrames(thread.frame(0));
        Session.show("called again", session.runTo(edited, method), 1);
    }

    static void stopInIntrinsic() throws Exception {
        session.runTo(edited, "pause");
        ClassType integer = (ClassType) session.vm.classesByName("java.lang.Integer").get(0);
        BreakpointRequest request = session.requests.createBreakpointRequest(integer.concreteMethodByName("valueOf", "(I)Ljava/lang/Integer;").location());
        request.addThreadFilter(thread);
        session.await(request, BreakpointEvent.class);
        System.out.println("boxing " + thread.frame(0).getArgumentValues());
    }

    static void dropBlockedFrame() throws Exception {
        session.runTo(edited, "pause");
        ThreadReference contender = session.vm.allThreads().stream().filter(it -> it.name().equals("contender")).findFirst().get();
        try {
            contender.popFrames(contender.frame(0));
        } catch (RuntimeException e) {
            System.out.println("a frame that waits for a monitor stays");
        }
    }

    static void renameMethod(Path classes) throws Exception {
        session.runTo(edited, "pause");
        String file = new String(Files.readAllBytes(classes.resolve("Edited$Swapped.class")), StandardCharsets.ISO_8859_1);
        byte[] renamed = file.replace("doomed", "raised").getBytes(StandardCharsets.ISO_8859_1);
        session.vm.redefineClasses(Map.of(session.vm.classesByName("Edited$Swapped").get(0), renamed));
    }

    public static void main(String[] args) throws Exception {
        session = new Session(args[0], "-Xbatch", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+AllowRedefinitionToAddDeleteMethods",
                "-cp", args[1], "Edited");
        edited = session.awaitClass("Edited");
        thread = session.runTo(edited, "pause");
        stepThroughTheJdk();
        traceMethods();
        dropFrame("twice");
        dropFrame("greet");
        stopInIntrinsic();
        dropBlockedFrame();
        renameMethod(Paths.get(args[1]));
        System.out.println(session.finish());
    }
}
