import java.io.*;
import java.util.regex.*;

/** Types into jdb, and waits for each answer before it goes on. */
public class Typist {
    static final String PLACE = "Hot\\.\\w+\\(\\), line=\\d+ bci=\\d+";
    static Process jdb;

    /** Reads up to the text that matches, and returns its first group. */
    static String expect(String pattern) throws IOException {
        StringBuilder text = new StringBuilder();
        for (int next; (next = jdb.getInputStream().read()) >= 0; ) {
            Matcher matcher = Pattern.compile(pattern, Pattern.DOTALL).matcher(text.append((char) next));
            if (matcher.find()) return matcher.group(1);
        }
        throw new EOFException("jdb has said: " + text);
    }

    static void type(String command, String answer) throws IOException {
        jdb.getOutputStream().write((command + "\n").getBytes());
        jdb.getOutputStream().flush();
        System.out.println(command + " -> " + expect(answer));
    }

    static void move(String command) throws IOException {
        type(command, "(" + PLACE + ")\n.*main\\[1\\] ");
    }

    static void print(String expression) throws IOException {
        type("print " + expression, " = (\\d+)\n.*main\\[1\\] ");
    }

    public static void main(String[] args) throws Exception {
        String agent = "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0";
        Process program = new ProcessBuilder(args[0], agent, "-Xbatch", "-cp", args[1], "Hot").start();
        String greeting = new BufferedReader(new InputStreamReader(program.getInputStream())).readLine();
        String address = "127.0.0.1:" + greeting.substring(greeting.lastIndexOf(' ') + 1);
        jdb = new ProcessBuilder(args[0], "-Duser.language=en", "-m", "jdk.jdi/com.sun.tools.example.debug.tty.TTY", "-attach", address)
                .redirectErrorStream(true).start();
        expect("(No frames on the current call stack).*main\\[1\\] ");
        type("stop in Hot.warmedUp", "(Deferring)");
        move("cont");
        type("stop at Hot:10", "(Set breakpoint Hot:10)");
        move("cont");
        move("cont");
        print("total");
        type("clear Hot:10", "(Removed)");
        move("step");
        print("n");
        move("step up");
        move("next");
        type("set total = 20", " = (20)\n.*main\\[1\\] ");
        move("next");
        print("Hot.square(i)");
        move("step up");
        type("cont", "(The application exited)");
        System.out.println("exit " + program.waitFor());
        jdb.waitFor();
    }
}
