// Inflaters that are new, finished or reset take little native memory. A jar file that is left open keeps one.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

public class IdleInflaters {
    static long residentKilobytes() throws Exception {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(it -> it.startsWith("VmRSS")).findAny().get();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }

    public static void main(String[] args) throws Exception {
        Deflater deflater = new Deflater();
        deflater.setInput(new byte[100]);
        deflater.finish();
        byte[] packed = new byte[100], output = new byte[200];
        deflater.deflate(packed);
        long before = residentKilobytes(), written = 0;
        List<Inflater> idle = new ArrayList<>();
        for (int i = 0; i < 9000; i++) {
            Inflater inflater = new Inflater();
            inflater.setInput(packed);
            if (i % 3 > 0) written += inflater.inflate(output);
            if (i % 3 > 1) inflater.reset();
            idle.add(inflater);
        }
        System.out.println(written + " bytes, and under 20 KB each: " + (residentKilobytes() - before < 20 * idle.size()));
    }
}
