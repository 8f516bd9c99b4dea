package demo;

import java.io.IOException;
import java.io.InputStream;

public class Greeter {
    static String greeting() throws IOException {
        try (InputStream in = Greeter.class.getResourceAsStream("/greeting.txt")) {
            return new String(in.readAllBytes()).strip();
        }
    }

    public static void main(String[] args) throws IOException {
        System.out.println(greeting());
    }
}
