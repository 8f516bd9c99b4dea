import com.sun.tools.attach.VirtualMachine;
import javax.management.ObjectName;
import javax.management.remote.*;

public class Client {
    public static void main(String[] args) throws Exception {
        long process = ProcessHandle.current().pid();
        VirtualMachine self = VirtualMachine.attach(Long.toString(process));
        String address = self.getAgentProperties().getProperty("com.sun.management.jmxremote.localConnectorAddress");
        System.out.println("started by the options: " + (address != null));
        if (address == null) address = self.startLocalManagementAgent();
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            Object answer = connector.getMBeanServerConnection().getAttribute(new ObjectName("java.lang:type=Runtime"), "Pid");
            System.out.println("it is this process: " + answer.equals(process));
        }
    }
}
