import com.sun.jdi.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

public class Watcher {
    public static void main(String[] args) throws Exception {
        Session session = new Session(args[0], Arrays.copyOfRange(args, 1, args.length));
        // As an IDE does. It makes the VM report every exception to the agent.
        ExceptionRequest uncaught = session.requests.createExceptionRequest(null, false, true);
        uncaught.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        uncaught.enable();
        ReferenceType test = session.awaitClass("demo.GreeterTest");
        ThreadReference thread = session.runTo(test, "<init>");
        MethodEntryRequest entry = session.requests.createMethodEntryRequest();
        entry.addClassFilter("demo.Greeter");
        session.await(entry, MethodEntryEvent.class);
        Session.show("a test calls the code under test", thread, 2);
        session.step(thread, StepRequest.STEP_OUT);
        Session.show("back in the test", thread, 1);
        for (String line : session.finish().split("\n")) {
            if (line.matches(".*(Tests run|BUILD|exit).*")) System.out.println(line.replaceAll(", Time elapsed.*", ""));
        }
    }
}
