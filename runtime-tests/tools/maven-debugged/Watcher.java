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
        ThreadReference thread = session.runTo(test, "namesTheProject");
        session.runTo(session.awaitClass("demo.Greeter"), "greeting");
        System.out.println(thread.frame(0).location() + " is called from " + thread.frame(1).location());
        session.step(thread, StepRequest.STEP_OUT);
        System.out.println("stepped out to " + thread.frame(0).location());
        for (String line : session.finish().split("\n")) {
            if (line.matches(".*(Tests run|BUILD|exit).*")) System.out.println(line.replaceAll(", Time elapsed.*", ""));
        }
    }
}
