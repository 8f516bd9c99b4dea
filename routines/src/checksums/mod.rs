//! The checksums of `java.util.zip`. Each takes the checksum so far, and returns it with `bytes` included.

#[cfg(target_arch = "x86_64")]
mod x86;

pub fn crc32(checksum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
    hasher.update(bytes);
    hasher.finalize()
}

/// One step of the same by a table, which is quicker than choosing instructions.
pub fn crc32_of_byte(checksum: u32, byte: u8) -> u32 {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    static REMAINDERS: [u32; 256] = {
        let mut remainders = [0; 256];
        let mut index = 0;
        while index < remainders.len() {
            let (mut remainder, mut bit) = (index as u32, 0);
            while bit < u8::BITS {
                remainder = (remainder >> 1) ^ ((remainder & 1) * POLYNOMIAL);
                bit += 1;
            }
            remainders[index] = remainder;
            index += 1;
        }
        remainders
    };
    !(!checksum >> 8 ^ REMAINDERS[usize::from(!checksum as u8 ^ byte)])
}

/// The JDK keeps this checksum inverted.
pub fn crc32c(inverted: u32, bytes: &[u8]) -> u32 {
    let append = |inverted: u32, bytes: &[u8]| !crc32c::crc32c_append(!inverted, bytes);
    #[cfg(target_arch = "x86_64")]
    if let Some((folded, rest)) = x86::fold(inverted, bytes) {
        return append(append(0, &folded), rest);
    }
    append(inverted, bytes)
}

pub fn adler32(checksum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = simd_adler32::Adler32::from_checksum(checksum);
    hasher.write(bytes);
    hasher.finish()
}
