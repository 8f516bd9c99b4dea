// Bulk work on arrays that fit the nearest caches, where HotSpot uses the widest vectors that the processor has.
// sources: harness/Kernels.java
// timeout: 300
import java.math.BigInteger;
import java.nio.*;
import java.nio.charset.*;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class Bulk {
    static final int SIZE = 4096;
    static Random random = new Random(12);
    static byte[] bytes = new byte[SIZE], sameBytes, letters = new byte[SIZE], byteResults = new byte[SIZE], token, mail;
    static short[] shorts = new short[SIZE];
    static char[] chars, charResults = new char[SIZE];
    static int[] ints = random.ints(SIZE).toArray(), sameInts = ints.clone(), intResults = new int[SIZE];
    static long[] longs = random.longs(SIZE).toArray(), longResults = new long[SIZE];
    static float[] floats = new float[SIZE], floatResults = new float[SIZE];
    static double[] doubles = random.doubles(SIZE, -1e6, 1e6).toArray(), doubleResults = new double[SIZE];
    static String text, sameText;
    static BigInteger huge;
    static CharsetEncoder ascii = StandardCharsets.ISO_8859_1.newEncoder();
    static CharsetDecoder utf8 = StandardCharsets.UTF_8.newDecoder();
    static SecretKeySpec key;
    static IvParameterSpec vector;
    static Cipher counter, chained, blocks;

    static void prepare() throws Exception {
        random.nextBytes(bytes);
        for (int i = 0; i < SIZE; i++) {
            letters[i] = (byte) ('a' + random.nextInt(26));
            floats[i] = shorts[i] = (short) ints[i];
        }
        sameBytes = bytes.clone();
        token = Base64.getUrlEncoder().withoutPadding().encode(Arrays.copyOf(bytes, 200));
        mail = Base64.getMimeEncoder().encode(bytes);
        text = new String(letters, StandardCharsets.US_ASCII);
        sameText = new String(chars = text.toCharArray());
        huge = new BigInteger(1, bytes);
        key = new SecretKeySpec(bytes, 0, 16, "AES");
        vector = new IvParameterSpec(bytes, 16, 16);
        counter = Cipher.getInstance("AES/CTR/NoPadding");
        chained = Cipher.getInstance("AES/CBC/NoPadding");
        blocks = Cipher.getInstance("AES/ECB/NoPadding");
        blocks.init(Cipher.ENCRYPT_MODE, key);
    }

    /** A page of an encrypted file. */
    static long aesCounter() throws Exception {
        counter.init(Cipher.ENCRYPT_MODE, key, vector);
        return counter.doFinal(bytes, 0, SIZE, byteResults) + byteResults[SIZE - 1];
    }

    static long aesCbcDecrypt() throws Exception {
        chained.init(Cipher.DECRYPT_MODE, key, vector);
        return chained.doFinal(bytes, 0, SIZE, byteResults) + byteResults[SIZE - 1];
    }

    static long aesBlocks() throws Exception {
        return blocks.doFinal(bytes, 0, SIZE, byteResults) + byteResults[SIZE - 1];
    }

    /** Short frames, as a log's records are. */
    static long checksumFrames() {
        long sum = 0;
        CRC32C checksum = new CRC32C();
        for (int at = 0; at + 700 < SIZE; at += 700) {
            checksum.reset();
            checksum.update(bytes, at, 700);
            sum += checksum.getValue();
        }
        return sum;
    }

    static long checksumEntry() {
        CRC32 checksum = new CRC32();
        checksum.update(bytes);
        return checksum.getValue();
    }

    static long decodeTokens() {
        long sum = 0;
        for (int i = 0; i < 100; i++) sum += Base64.getUrlDecoder().decode(token, byteResults);
        return sum;
    }

    static long decodeMail() {
        return Base64.getMimeDecoder().decode(mail, byteResults);
    }

    static long widenText() {
        text.getChars(0, SIZE, charResults, 0);
        return charResults[99];
    }

    static long encodeAscii() {
        return ascii.reset().encode(CharBuffer.wrap(chars), ByteBuffer.wrap(byteResults), true).isUnderflow() ? 1 : 0;
    }

    static long decodeAscii() {
        return utf8.reset().decode(ByteBuffer.wrap(letters), CharBuffer.wrap(charResults), true).isUnderflow() ? 1 : 0;
    }

    static long comparePages() {
        return Arrays.mismatch(bytes, sameBytes) + (Arrays.equals(ints, sameInts) ? 1 : 0);
    }

    static long compareTexts() {
        return text.compareTo(sameText) + (text.equals(sameText) ? 1 : 0);
    }

    static long shiftNumbers() {
        return huge.shiftLeft(37).shiftRight(11).bitLength();
    }

    static long widenInts() {
        for (int i = 0; i < SIZE; i++) longResults[i] = ints[i];
        return longResults[99];
    }

    static long intsToDoubles() {
        for (int i = 0; i < SIZE; i++) doubleResults[i] = ints[i] * 0.25;
        return (long) doubleResults[99];
    }

    static long floatsToDoubles() {
        for (int i = 0; i < SIZE; i++) doubleResults[i] = floats[i];
        return (long) doubleResults[99];
    }

    static long mixLongs() {
        for (int i = 0; i < SIZE; i++) longResults[i] = (longs[i] ^ longs[i] >>> 29) * 0x9e3779b97f4a7c15L;
        return longResults[99];
    }

    static long decodeZigzag() {
        for (int i = 0; i < SIZE; i++) longResults[i] = longs[i] << 1 ^ longs[i] >> 63;
        return longResults[99];
    }

    static long clampLongs() {
        for (int i = 0; i < SIZE; i++) longResults[i] = Math.min(Math.abs(longs[i]), 1L << 60);
        return longResults[99];
    }

    static long rotateWords() {
        for (int i = 0; i < SIZE; i++) intResults[i] = Integer.rotateLeft(ints[i], 13) * 5 + 7;
        return intResults[99];
    }

    static long countEachWord() {
        for (int i = 0; i < SIZE; i++) intResults[i] = Integer.bitCount(ints[i]);
        return intResults[99];
    }

    static long sumOfInts() {
        int sum = 0;
        for (int i = 0; i < SIZE; i++) sum += (ints[i] ^ sameInts[i] >> 3) & 0xffff;
        return sum;
    }

    static long sumOfLongs() {
        long sum = 0;
        for (int i = 0; i < SIZE; i++) sum += longs[i] * longs[i] >>> 7;
        return sum;
    }

    static long dotShorts() {
        int sum = 0;
        for (int i = 0; i < SIZE / 2; i++) sum += shorts[2 * i] * shorts[2 * i] + shorts[2 * i + 1] * shorts[2 * i + 1];
        return sum;
    }

    static long rectify() {
        for (int i = 0; i < SIZE; i++) floatResults[i] = Math.max(floats[i] * 0.5f - 3, 0);
        return (long) floatResults[99];
    }

    static long floorDoubles() {
        for (int i = 0; i < SIZE; i++) doubleResults[i] = Math.floor(doubles[i] * 0.1);
        return (long) doubleResults[99];
    }

    static long smooth() {
        for (int i = 1; i < SIZE - 1; i++) floatResults[i] = (floats[i - 1] + floats[i] + floats[i + 1]) / 3;
        return (long) floatResults[99];
    }

    static long halveBytes() {
        for (int i = 0; i < SIZE; i++) byteResults[i] = (byte) (bytes[i] >> 1);
        return byteResults[99];
    }

    static long scaleBytes() {
        for (int i = 0; i < SIZE; i++) byteResults[i] = (byte) (bytes[i] * 3 + sameBytes[i]);
        return byteResults[99];
    }

    /** Rows of 96 floats, as in a small matrix. */
    static long addShortRows() {
        for (int row = 0; row + 96 <= SIZE; row += 96) {
            for (int i = 0; i < 96; i++) floatResults[row + i] = floats[row + i] * 2 + 1;
        }
        return (long) floatResults[99];
    }

    public static void main(String[] args) throws Throwable {
        prepare();
        Kernels.measure(args, "aesCounter", Bulk::aesCounter);
        Kernels.measure(args, "aesCbcDecrypt", Bulk::aesCbcDecrypt);
        Kernels.measure(args, "aesBlocks", Bulk::aesBlocks);
        Kernels.measure(args, "checksumFrames", Bulk::checksumFrames);
        Kernels.measure(args, "checksumEntry", Bulk::checksumEntry);
        Kernels.measure(args, "decodeTokens", Bulk::decodeTokens);
        Kernels.measure(args, "decodeMail", Bulk::decodeMail);
        Kernels.measure(args, "widenText", Bulk::widenText);
        Kernels.measure(args, "encodeAscii", Bulk::encodeAscii);
        Kernels.measure(args, "decodeAscii", Bulk::decodeAscii);
        Kernels.measure(args, "comparePages", Bulk::comparePages);
        Kernels.measure(args, "compareTexts", Bulk::compareTexts);
        Kernels.measure(args, "shiftNumbers", Bulk::shiftNumbers);
        Kernels.measure(args, "widenInts", Bulk::widenInts);
        Kernels.measure(args, "intsToDoubles", Bulk::intsToDoubles);
        Kernels.measure(args, "floatsToDoubles", Bulk::floatsToDoubles);
        Kernels.measure(args, "mixLongs", Bulk::mixLongs);
        Kernels.measure(args, "decodeZigzag", Bulk::decodeZigzag);
        Kernels.measure(args, "clampLongs", Bulk::clampLongs);
        Kernels.measure(args, "rotateWords", Bulk::rotateWords);
        Kernels.measure(args, "countEachWord", Bulk::countEachWord);
        Kernels.measure(args, "sumOfInts", Bulk::sumOfInts);
        Kernels.measure(args, "sumOfLongs", Bulk::sumOfLongs);
        Kernels.measure(args, "dotShorts", Bulk::dotShorts);
        Kernels.measure(args, "rectify", Bulk::rectify);
        Kernels.measure(args, "floorDoubles", Bulk::floorDoubles);
        Kernels.measure(args, "smooth", Bulk::smooth);
        Kernels.measure(args, "halveBytes", Bulk::halveBytes);
        Kernels.measure(args, "scaleBytes", Bulk::scaleBytes);
        Kernels.measure(args, "addShortRows", Bulk::addShortRows);
    }
}
