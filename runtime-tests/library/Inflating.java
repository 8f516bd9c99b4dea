// Inflater gives the same bytes, counts, checksums and errors for every kind of buffer and every way to cut a stream.
// jdk: 11-
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.zip.Adler32;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

public class Inflating {
    static final byte UNTOUCHED = 0x5a;
    static final byte[] DICTIONARY = "the quick brown fox".getBytes();
    static final Random random = new Random(7);

    static byte[] text(int length) {
        byte[] text = new byte[length];
        for (int at = 0; at < length; at++) {
            text[at] = at > 40 && random.nextInt(8) > 0 ? text[at - 37] : (byte) ('a' + random.nextInt(26));
        }
        return text;
    }

    static byte[] deflate(byte[] text, int level, boolean raw, boolean hasDictionary) {
        Deflater deflater = new Deflater(level, raw);
        if (hasDictionary) deflater.setDictionary(DICTIONARY);
        deflater.setInput(text);
        deflater.finish();
        byte[] packed = new byte[text.length * 2 + 100];
        packed = Arrays.copyOf(packed, deflater.deflate(packed));
        deflater.end();
        return packed;
    }

    static ByteBuffer buffer(int size) {
        return random.nextBoolean() ? ByteBuffer.allocate(size) : ByteBuffer.allocateDirect(size);
    }

    static void require(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    static void inPieces(Inflater inflater, byte[] text, boolean raw, int largestPiece) throws DataFormatException {
        boolean hasDictionary = random.nextInt(3) == 0;
        byte[] packed = deflate(text, random.nextInt(10), raw, hasDictionary), blank = new byte[text.length + 64];
        Arrays.fill(blank, UNTOUCHED);
        ByteBuffer input = buffer(packed.length + 5).put(packed).put(new byte[5]).flip().limit(0);
        ByteBuffer output = buffer(blank.length).put(blank).flip();
        if (raw && hasDictionary) inflater.setDictionary(DICTIONARY);
        inflater.setInput(input);
        while (!inflater.finished()) {
            if (inflater.needsDictionary()) {
                require(inflater.getAdler() == adler(DICTIONARY, DICTIONARY.length), "the dictionary's checksum");
                inflater.setDictionary(buffer(DICTIONARY.length).put(DICTIONARY).flip());
            }
            if (inflater.needsInput()) input.limit(Math.min(input.capacity(), input.limit() + 1 + random.nextInt(largestPiece)));
            inflater.inflate(output.limit(Math.min(blank.length, output.position() + random.nextInt(largestPiece + 1))));
            output.limit(blank.length);
            for (int at = output.position(); at < output.position() + 64; at++) require(output.get(at) == UNTOUCHED, "the rest");
        }
        require(output.flip().equals(ByteBuffer.wrap(text)), "the bytes");
        require(inflater.getBytesRead() == packed.length && input.position() == packed.length, "the count of bytes read");
        require(raw || inflater.getAdler() == adler(text, text.length), "the checksum");
        inflater.reset();
    }

    static int adler(byte[] bytes, int length) {
        Adler32 adler = new Adler32();
        adler.update(bytes, 0, length);
        return (int) adler.getValue();
    }

    static String outcome(Inflater inflater, byte[] output) {
        try {
            inflater.inflate(output);
            return inflater.finished() ? "finished" : inflater.needsDictionary() ? "needs a dictionary" : "needs more";
        } catch (DataFormatException e) {
            return e.getMessage();
        }
    }

    public static void main(String[] args) throws Exception {
        for (boolean raw : new boolean[] {false, true}) {
            Inflater inflater = new Inflater(raw);
            System.out.println("checksum at first: " + inflater.getAdler());
            for (int length : new int[] {0, 1, 300, 16384, 16385, 150_000}) {
                for (int piece : new int[] {1, 100, 20_000, 1 << 20}) {
                    if (length / piece < 2000) inPieces(inflater, text(length), raw, piece);
                }
            }
            inflater.end();
        }

        byte[] packed = deflate(text(3000), 6, false, false), output = new byte[1 << 16];
        Map<String, Integer> outcomes = new TreeMap<>();
        Inflater inflater = new Inflater();
        long written = 0;
        for (int bit = 0; bit < packed.length * 8; bit += bit < 800 ? 1 : 7) {
            byte[] damaged = packed.clone();
            damaged[bit / 8] ^= (byte) (1 << bit % 8);
            inflater.reset();
            inflater.setInput(damaged);
            String first = outcome(inflater, output);
            written += inflater.getBytesWritten();
            require(first.equals(outcome(inflater, output)), "a second call after: " + first);
            outcomes.merge(first, 1, Integer::sum);
        }
        System.out.println(outcomes + ", " + written + " bytes");

        for (boolean isAsked : new boolean[] {false, true}) {
            inflater.reset();
            inflater.setInput(deflate(text(100), 6, false, true));
            if (isAsked) System.out.println(outcome(inflater, output) + " after " + inflater.getBytesRead());
            try {
                inflater.setDictionary(new byte[3]);
            } catch (IllegalArgumentException e) {
                System.out.println(e);
            }
        }
    }
}
