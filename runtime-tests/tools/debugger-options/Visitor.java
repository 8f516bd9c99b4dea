import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import java.util.Map;

/** Attaches to a port, stops the program once, and leaves with its breakpoint still set. */
public class Visitor {
    public static void main(String[] args) throws Exception {
        AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(it -> it.name().endsWith("SocketAttach")).findFirst().get();
        Map<String, Connector.Argument> options = connector.defaultArguments();
        options.get("hostname").setValue("127.0.0.1");
        options.get("port").setValue(args[0]);
        VirtualMachine vm = connector.attach(options);
        while (vm.classesByName("Served").isEmpty()) Thread.sleep(10);
        Location tick = vm.classesByName("Served").get(0).methodsByName("tick").get(0).location();
        vm.eventRequestManager().createBreakpointRequest(tick).enable();
        while (true) {
            EventSet events = vm.eventQueue().remove();
            if (events.iterator().next() instanceof BreakpointEvent hit) {
                System.out.println("stopped " + hit.thread().name() + " below " + hit.thread().frame(1).location());
                break;
            }
            events.resume();
        }
        vm.dispose();
    }
}
