//! Whole groups of Base64: three bytes for four characters, with no padding.

#[cfg(target_arch = "x86_64")]
mod x86;

use base64_simd::{AsOut, Base64, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use crate::vector::{position, widest};

fn alphabet(is_url: bool) -> Base64 {
    if is_url { URL_SAFE_NO_PAD } else { STANDARD_NO_PAD }
}

/// Encodes as many groups as both slices hold.
pub fn encode(bytes: &[u8], text: &mut [u8], is_url: bool) {
    let groups = (bytes.len() / 3).min(text.len() / 4);
    let (bytes, text) = (&bytes[..groups * 3], &mut text[..groups * 4]);
    #[cfg(target_arch = "x86_64")]
    if x86::encode(bytes, text, is_url).is_some() {
        return;
    }
    let _ = alphabet(is_url).encode(bytes, text.as_out());
}

/// Decodes the groups before the first character that is not in the alphabet, as far as they fit, and returns the
/// number of bytes. It writes nothing beyond those.
pub fn decode(text: &[u8], bytes: &mut [u8], is_url: bool) -> usize {
    let text = &text[..text.len().min(bytes.len() / 3 * 4)];
    #[cfg(target_arch = "x86_64")]
    if let Some(count) = x86::decode(text, bytes, is_url) {
        return count;
    }
    decode_by_crate(text, bytes, is_url)
}

fn decode_by_crate(text: &[u8], bytes: &mut [u8], is_url: bool) -> usize {
    let [plus, slash] = *if is_url { b"-_" } else { b"+/" };
    let is_foreign = move |letter: u8| {
        let is_alphanumeric = ((letter | 0x20).wrapping_sub(b'a') < 26) | (letter.wrapping_sub(b'0') < 10);
        !(is_alphanumeric | (letter == plus) | (letter == slash))
    };
    let groups = widest(
        #[inline(always)]
        || position(text, is_foreign),
    )
    .unwrap_or(text.len())
        / 4;
    alphabet(is_url).decode(&text[..groups * 4], bytes[..groups * 3].as_out()).map_or(0, |decoded| decoded.len())
}

#[cfg(test)]
mod tests {
    use super::{alphabet, decode, decode_by_crate, encode};

    const UNTOUCHED: u8 = 0xee;

    #[test]
    fn encoding_agrees_with_the_crate() {
        for (length, is_url) in (0..200).flat_map(|length| [(length, false), (length, true)]) {
            let (bytes, mut text) = (crate::noise(length, length), vec![UNTOUCHED; 300]);
            let mut expected = text.clone();
            let _ = alphabet(is_url).encode(&bytes[..length / 3 * 3], base64_simd::AsOut::as_out(&mut expected[..]));
            encode(&bytes, &mut text, is_url);
            assert_eq!(text, expected, "{length}");
        }
    }

    #[test]
    fn decoding_stops_at_any_foreign_character_and_at_the_end_of_the_room() {
        for (letter, is_url) in (0..=u8::MAX).flat_map(|letter| [(letter, false), (letter, true)]) {
            for place in [0, 3, 63, 64, 255, 256, 511, usize::from(letter) * 2] {
                let mut text = vec![0; 600];
                encode(&crate::noise(place, 450), &mut text, is_url);
                text[place] = letter;
                let room = [500, 384, usize::from(letter)][place % 3];
                let (mut bytes, mut expected) = (vec![UNTOUCHED; room], vec![UNTOUCHED; room]);
                let count = decode_by_crate(&text[..text.len().min(room / 3 * 4)], &mut expected, is_url);
                assert_eq!((decode(&text, &mut bytes, is_url), bytes), (count, expected), "{letter} at {place}");
            }
        }
    }
}
