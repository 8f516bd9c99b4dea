//! Base64 by AVX-512's permutations of bytes, which look up 64 characters at once. The crate stops at AVX2.

use std::arch::x86_64::*;

use crate::vector::has_avx512;

/// The groups in one vector of characters.
const GROUPS: usize = 16;
/// The vectors that are decoded before any is stored.
const BATCH: usize = 4;
/// The value of a character that is not in the alphabet. Like those beyond ASCII, it has its sign set.
const FOREIGN: u8 = 0x80;

struct Alphabet {
    letters: [u8; 64],
    values: [[u8; 64]; 2],
}

impl Alphabet {
    const fn new(letters: &[u8; 64]) -> Alphabet {
        let (mut values, mut value) = ([[FOREIGN; 64]; 2], 0);
        while value < letters.len() {
            values[letters[value] as usize / 64][letters[value] as usize % 64] = value as u8;
            value += 1;
        }
        Alphabet { letters: *letters, values }
    }
}

/// The standard one, and that for URLs.
static ALPHABETS: [Alphabet; 2] = [
    Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"),
    Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
];

/// A permutation that picks the bytes at `offsets` from each group of `stride` bytes.
const fn picking(offsets: &[u8], stride: u8) -> [u8; 64] {
    let (mut sources, mut index) = ([0; 64], 0);
    while index < sources.len() {
        sources[index] = (index / offsets.len()) as u8 * stride + offsets[index % offsets.len()];
        index += 1;
    }
    sources
}

/// None if the processor lacks the instructions. The slices hold the same number of whole groups.
pub fn encode(bytes: &[u8], text: &mut [u8], is_url: bool) -> Option<()> {
    // SAFETY: the processor has the features.
    has_avx512().then(|| unsafe { encode_groups(bytes, text, &ALPHABETS[usize::from(is_url)]) })
}

/// None if the processor lacks the instructions. `bytes` has room for all of `text`.
pub fn decode(text: &[u8], bytes: &mut [u8], is_url: bool) -> Option<usize> {
    // SAFETY: the processor has the features.
    has_avx512().then(|| unsafe { decode_groups(text, bytes, &ALPHABETS[usize::from(is_url)]) })
}

fn first_lanes(count: usize) -> __mmask64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

/// The first 64 bytes, or all and then zeros.
#[inline]
#[target_feature(enable = "avx512bw")]
fn load(bytes: &[u8]) -> __m512i {
    // SAFETY: the mask leaves out whatever lies beyond the slice.
    unsafe { _mm512_maskz_loadu_epi8(first_lanes(bytes.len()), bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn store(bytes: &mut [u8], vector: __m512i) {
    // SAFETY: the mask leaves out whatever lies beyond the slice.
    unsafe { _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), first_lanes(bytes.len()), vector) }
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn encode_groups(bytes: &[u8], text: &mut [u8], alphabet: &Alphabet) {
    // Each half of a word gets two bytes of a group as a big-endian number. Two of the four values lie whole in each.
    let (spread, bit_offsets) = (load(&const { picking(&[1, 0, 2, 1], 3) }), [10, 4, 22, 16, 42, 36, 54, 48]);
    let (bit_offsets, letters) = (_mm512_set1_epi64(i64::from_le_bytes(bit_offsets)), load(&alphabet.letters));
    let encode = |bytes: &[u8], text: &mut [u8]| {
        let values = _mm512_multishift_epi64_epi8(bit_offsets, _mm512_permutexvar_epi8(spread, load(bytes)));
        store(text, _mm512_permutexvar_epi8(values, letters));
    };
    let ((inputs, last_input), (outputs, last_output)) =
        (bytes.as_chunks::<{ GROUPS * 3 }>(), text.as_chunks_mut::<{ GROUPS * 4 }>());
    inputs.iter().zip(outputs).for_each(|(input, output)| encode(input, output));
    encode(last_input, last_output);
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn decode_groups(text: &[u8], bytes: &mut [u8], alphabet: &Alphabet) -> usize {
    let (low, high) = (load(&alphabet.values[0]), load(&alphabet.values[1]));
    let gather = load(&const { picking(&[2, 1, 0], 4) });
    // The bytes, and a bit for each foreign character.
    let decode = |text: &[u8]| {
        let letters = load(text);
        let values = _mm512_permutex2var_epi8(low, letters, high);
        let pairs = _mm512_maddubs_epi16(values, _mm512_set1_epi16(1 << 8 | 1 << 6));
        let groups = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 1 << 12));
        (_mm512_permutexvar_epi8(gather, groups), _mm512_movepi8_mask(_mm512_or_si512(letters, values)))
    };
    let (inputs, outputs) = (text.as_chunks::<{ GROUPS * 4 }>().0, bytes.as_chunks_mut::<{ GROUPS * 3 }>().0);
    let mut groups = 0;
    for (inputs, outputs) in inputs.as_chunks::<BATCH>().0.iter().zip(outputs.as_chunks_mut::<BATCH>().0) {
        let (mut batch, mut any_foreign) = ([low; BATCH], 0);
        for (slot, input) in batch.iter_mut().zip(inputs) {
            let (decoded, foreign) = decode(input);
            (*slot, any_foreign) = (decoded, any_foreign | foreign);
        }
        if any_foreign != 0 {
            break;
        }
        outputs.iter_mut().zip(batch).for_each(|(output, decoded)| store(output, decoded));
        groups += BATCH * GROUPS;
    }
    for (input, output) in inputs.iter().zip(outputs).skip(groups / GROUPS) {
        let (decoded, 0) = decode(input) else { break };
        store(output, decoded);
        groups += GROUPS;
    }
    // The zeros after the end of the text are foreign.
    let (decoded, foreign) = decode(&text[groups * 4..]);
    let end = groups + foreign.trailing_zeros() as usize / 4;
    store(&mut bytes[groups * 3..end * 3], decoded);
    end * 3
}
