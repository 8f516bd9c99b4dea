// Checksums, digests and GCM tags, fed in uneven pieces.
// jdk: 11-
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.*;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

public class Checksums {
    static final byte[] DATA = new byte[40_000];

    interface Sink {
        void accept(int start, int length) throws Exception;
    }

    static void feed(Sink sink) throws Exception {
        for (int start = 0, length = 0; start + length <= DATA.length; start += length, length += 1 + length / 8) {
            sink.accept(start, length);
        }
    }

    public static void main(String[] args) throws Exception {
        new Random(5).nextBytes(DATA);
        ByteBuffer direct = ByteBuffer.allocateDirect(DATA.length).put(DATA);
        for (Checksum sum : List.of(new CRC32(), new CRC32C())) {
            feed((start, length) -> sum.update(DATA, start, length));
            System.out.println(sum.getValue());
            feed((start, length) -> sum.update(direct.limit(start + length).position(start)));
            sum.update(7);
            System.out.println(sum.getValue());
        }
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/256")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            feed((start, length) -> digest.update(DATA, start, length));
            MessageDigest copy = (MessageDigest) digest.clone();
            for (byte[] hash : List.of(digest.digest(), copy.digest(DATA), digest.digest())) {
                System.out.println(Base64.getEncoder().encodeToString(hash));
            }
        }
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(DATA, 0, 32, "AES"), new GCMParameterSpec(128, DATA, 32, 21));
        cipher.updateAAD(DATA, 3, 45);
        feed((start, length) -> cipher.update(DATA, start, length));
        System.out.println(Base64.getEncoder().encodeToString(cipher.doFinal()));
    }
}
