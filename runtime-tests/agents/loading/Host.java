import com.sun.tools.attach.VirtualMachine;
import java.lang.instrument.Instrumentation;

public class Host {
    public static void agentmain(String options, Instrumentation agent) {
        System.out.println("launcher agent [" + options + "], redefines " + agent.isRedefineClassesSupported());
    }

    public static void main(String[] args) throws Exception {
        System.out.println("main");
        if (args.length == 0) return;
        VirtualMachine self = VirtualMachine.attach("" + ProcessHandle.current().pid());
        for (String[] agent : new String[][] {{"first.jar", "late"}, {"first.jar", "fail"}, {"missing.jar", null}, {"late.jar", null}}) {
            try {
                self.loadAgent(agent[0], agent[1]);
            } catch (Exception e) {
                System.out.println(e);
            }
        }
        try {
            self.loadAgentLibrary("absent");
        } catch (Exception e) {
            System.out.println(e.getClass());
        }
        self.detach();
    }
}
