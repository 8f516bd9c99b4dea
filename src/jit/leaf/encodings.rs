//! Checksums and Base64.

use rjvm_routines::{base64, checksums};

use super::{Answer, Array, Caller};

/// The checksums, by the number that compiled code passes.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Checksum {
    Crc32,
    Crc32c,
    Adler32,
}

impl Checksum {
    fn update(self, checksum: u32, bytes: &[u8]) -> i32 {
        (match self {
            Checksum::Crc32 => checksums::crc32(checksum, bytes),
            Checksum::Crc32c => checksums::crc32c(checksum, bytes),
            Checksum::Adler32 => checksums::adler32(checksum, bytes),
        }) as i32
    }
}

pub extern "C" fn checksum_array(
    _: Caller,
    kind: Checksum,
    checksum: u32,
    array: Array,
    from: i32,
    count: i32,
) -> Answer {
    Answer::of(|| Some(kind.update(checksum, array.range(from, count)?)))
}

pub extern "C" fn checksum_memory(
    _: Caller,
    kind: Checksum,
    checksum: u32,
    address: usize,
    from: i32,
    count: i32,
) -> Answer {
    Answer::of(|| {
        let (from, count) = (usize::try_from(from).ok()?, usize::try_from(count).ok().filter(|&count| count > 0)?);
        // SAFETY: the JDK passes a range of a direct buffer, which it keeps alive during the call.
        Some(
            kind.update(checksum, unsafe {
                std::slice::from_raw_parts(address.wrapping_add(from) as *const u8, count)
            }),
        )
    })
}

pub extern "C" fn crc32_of_byte(_: Caller, checksum: u32, byte: u32) -> u32 {
    checksums::crc32_of_byte(checksum, byte as u8)
}

pub extern "C" fn encode_base64(
    _: Caller,
    bytes: Array,
    from: i32,
    end: i32,
    text: Array,
    to: i32,
    is_url: i32,
) -> Answer {
    Answer::done(|| {
        let count = end.checked_sub(from).filter(|count| count % 3 == 0)?;
        let output = text.output(to, (count / 3).checked_mul(4)?, &[bytes])?;
        base64::encode(bytes.range(from, count)?, output, is_url != 0);
        Some(())
    })
}

/// Gives the number of bytes. The caller goes on from there, so a huge text is decoded in parts.
pub extern "C" fn decode_base64(
    _: Caller,
    text: Array,
    from: i32,
    end: i32,
    bytes: Array,
    to: i32,
    is_url: i32,
) -> Answer {
    const MOST_CHARACTERS: i32 = 1 << 16;
    Answer::of(|| {
        let room = (bytes.all::<u8>()?.len() as i32).checked_sub(to)?;
        let input = text.range(from, end.checked_sub(from)?.min(MOST_CHARACTERS))?;
        Some(base64::decode(input, bytes.output(to, room, &[text])?, is_url != 0) as i32)
    })
}
