import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.util.*;

public class Debugger {
    static VirtualMachine vm;

    /** Resumes the program until the request fires, and deletes the request. */
    static <E extends Event> E await(EventRequest request, Class<E> type) throws Exception {
        request.enable();
        while (true) {
            vm.resume();
            for (Event event : vm.eventQueue().remove()) {
                if (event.request() != request) continue;
                vm.eventRequestManager().deleteEventRequest(request);
                return type.cast(event);
            }
        }
    }

    static void show(String what, ThreadReference thread) throws Exception {
        System.out.println(what);
        for (StackFrame frame : thread.frames()) {
            Map<String, String> locals = new TreeMap<>();
            for (LocalVariable local : frame.visibleVariables()) {
                Value value = frame.getValue(local);
                locals.put(local.name(), value instanceof ObjectReference ? value.type().name() : String.valueOf(value));
            }
            System.out.println("  " + frame.location().method().name() + ":" + frame.location().lineNumber() + " " + locals);
        }
    }

    public static void main(String[] args) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(c -> c.name().endsWith("SocketListen")).findFirst().get();
        Map<String, Connector.Argument> options = connector.defaultArguments();
        options.get("localAddress").setValue("127.0.0.1");
        options.get("timeout").setValue("100000");
        String address = connector.startListening(options);
        String agent = "-agentlib:jdwp=transport=dt_socket,suspend=y,address=127.0.0.1" + address.substring(address.lastIndexOf(':'));
        Process program = new ProcessBuilder(args[0], agent, "-cp", args[1], "Shop").redirectError(ProcessBuilder.Redirect.INHERIT).start();
        vm = connector.accept(options);
        vm.eventQueue().remove();
        EventRequestManager requests = vm.eventRequestManager();

        ClassPrepareRequest prepare = requests.createClassPrepareRequest();
        prepare.addClassFilter("Shop");
        ClassType shop = (ClassType) await(prepare, ClassPrepareEvent.class).referenceType();
        ThreadReference thread = await(requests.createBreakpointRequest(shop.methodsByName("warmedUp").get(0).location()), BreakpointEvent.class).thread();

        await(requests.createBreakpointRequest(shop.locationsOfLine(9).get(0)), BreakpointEvent.class);
        show("breakpoint in a hot, inlined method", thread);
        ObjectReference line = (ObjectReference) thread.frame(0).getArgumentValues().get(0);
        Method toString = line.referenceType().methodsByName("toString").get(0);
        System.out.println("evaluated: " + line.invokeMethod(thread, toString, List.of(), 0));

        thread.frame(0).setValue(thread.frame(0).visibleVariableByName("percentOff"), vm.mirrorOf(50));
        await(requests.createStepRequest(thread, StepRequest.STEP_LINE, StepRequest.STEP_OVER), StepEvent.class);
        show("after changing a local and stepping over", thread);

        thread.popFrames(thread.frame(0));
        await(requests.createStepRequest(thread, StepRequest.STEP_LINE, StepRequest.STEP_INTO), StepEvent.class);
        System.out.println("frame dropped and entered again: " + thread.frame(0).location());
        await(requests.createStepRequest(thread, StepRequest.STEP_LINE, StepRequest.STEP_OUT), StepEvent.class);
        show("stepped out", thread);

        for (int i = 0; i < 2; i++) {
            ModificationWatchpointEvent write = await(requests.createModificationWatchpointRequest(shop.fieldByName("revenue")), ModificationWatchpointEvent.class);
            System.out.println("watchpoint at " + write.location() + ": " + write.valueCurrent() + " -> " + write.valueToBe());
        }

        ExceptionEvent thrown = await(requests.createExceptionRequest(null, true, true), ExceptionEvent.class);
        System.out.println(thrown.exception().type().name() + " will be caught at " + thrown.catchLocation());
        vm.dispose();
        System.out.print(new String(program.getInputStream().readAllBytes()));
        System.out.println("exit " + program.waitFor());
    }
}
