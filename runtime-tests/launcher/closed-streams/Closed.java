import java.io.FileOutputStream;

public class Closed {
    public static void main(String[] args) throws Exception {
        try (FileOutputStream file = new FileOutputStream("own.txt")) {
            System.out.println("output");
            System.err.println("error");
            file.write("data\n".getBytes());
        }
    }
}
