import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.io.*;
import java.util.*;

/** A program that runs under JDI, which has stopped it before its first instruction. */
public class Session {
    final VirtualMachine vm;
    final EventRequestManager requests;
    private final Process program;
    private final Thread copier;
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    /** Starts the VM {@code java} with these arguments. */
    Session(String java, String... arguments) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(it -> it.name().endsWith("SocketListen")).findFirst().get();
        Map<String, Connector.Argument> options = connector.defaultArguments();
        options.get("localAddress").setValue("127.0.0.1");
        String address = connector.startListening(options);
        List<String> command = new ArrayList<>();
        command.add(java);
        command.add("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1" + address.substring(address.lastIndexOf(':')));
        command.addAll(Arrays.asList(arguments));
        program = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        copier = new Thread(this::copyOutput);
        copier.setDaemon(true);
        copier.start();
        vm = connector.accept(options);
        vm.eventQueue().remove();
        requests = vm.eventRequestManager();
    }

    private void copyOutput() {
        try {
            for (int next; (next = program.getInputStream().read()) >= 0; ) output.write(next);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Resumes the program until the request fires, and deletes the request. */
    <E extends Event> E await(EventRequest request, Class<E> type) throws Exception {
        request.enable();
        vm.resume();
        while (true) {
            EventSet events = vm.eventQueue().remove();
            for (Event event : events) {
                if (event.request() != request) continue;
                requests.deleteEventRequest(request);
                return type.cast(event);
            }
            events.resume();
        }
    }

    ReferenceType awaitClass(String name) throws Exception {
        ClassPrepareRequest request = requests.createClassPrepareRequest();
        request.addClassFilter(name);
        return await(request, ClassPrepareEvent.class).referenceType();
    }

    ThreadReference runTo(ReferenceType type, String method) throws Exception {
        return await(requests.createBreakpointRequest(type.methodsByName(method).get(0).location()), BreakpointEvent.class).thread();
    }

    void step(ThreadReference thread, int depth) throws Exception {
        await(requests.createStepRequest(thread, StepRequest.STEP_LINE, depth), StepEvent.class);
    }

    static void set(StackFrame frame, String variable, Value value) throws Exception {
        frame.setValue(frame.visibleVariableByName(variable), value);
    }

    /** Prints the thread's newest frames with their variables. */
    static void show(String what, ThreadReference thread, int count) throws Exception {
        System.out.println(what);
        for (StackFrame frame : thread.frames(0, count)) {
            Map<String, String> locals = new TreeMap<>();
            for (LocalVariable local : frame.visibleVariables()) {
                Value value = frame.getValue(local);
                boolean hasId = value instanceof ObjectReference && !(value instanceof StringReference);
                locals.put(local.name(), hasId ? value.type().name() : String.valueOf(value));
            }
            System.out.println("  " + frame.location().method().name() + ":" + frame.location().lineNumber() + " " + locals);
        }
    }

    /** Lets the program run to its end, and returns what it has printed and its status. */
    String finish() throws Exception {
        try {
            vm.dispose();
        } catch (VMDisconnectedException e) {
            // It has ended before it could answer.
        }
        int status = program.waitFor();
        copier.join();
        return output + "exit " + status;
    }
}
