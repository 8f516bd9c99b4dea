// Defines an empty class with each version of the format, and prints those that are accepted.
import java.io.*;

public class Versions extends ClassLoader {
    static byte[] emptyClass(int major, int minor) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        for (int value : new int[] {minor, major, 5}) out.writeShort(value);
        int index = 1;
        for (String name : new String[] {"Empty", "java/lang/Object"}) {
            out.write(1);
            out.writeUTF(name);
            out.write(7);
            out.writeShort(index);
            index += 2;
        }
        for (int value : new int[] {0x21, 2, 4, 0, 0, 0, 0}) out.writeShort(value);
        return bytes.toByteArray();
    }

    public static void main(String[] args) throws IOException {
        for (int minor : new int[] {0, 1, 65535}) {
            System.out.print("minor " + minor + ":");
            for (int major = 44; major < 72; major++) {
                byte[] file = emptyClass(major, minor);
                try {
                    new Versions().defineClass(null, file, 0, file.length);
                    System.out.print(" " + major);
                } catch (UnsupportedClassVersionError refused) {
                    System.out.print(" -");
                }
            }
            System.out.println();
        }
    }
}
