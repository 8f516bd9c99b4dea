import com.sun.tools.attach.*;

public class Attacher {
    public static void main(String[] args) throws Exception {
        VirtualMachine self = VirtualMachine.attach(String.valueOf(ProcessHandle.current().pid()));
        self.loadAgentPath(args[0], "welcome");
        try {
            self.loadAgentPath(args[0], "refuse");
        } catch (AgentInitializationException e) {
            System.out.println("the agent returned " + e.returnValue());
        }
        self.detach();
    }
}
