//! The classes of the JDK, whole and damaged.

use super::WORLD;
use crate::classfile::builder::FULL_CHECKS;
use crate::classfile::{ClassFile, ParseOptions};
use crate::verify::{inference, verify_methods};

#[test]
fn every_class_of_the_image_parses_and_verifies() {
    WORLD.with(|world| {
        for resource in world.class_path.image().classes() {
            let class = ClassFile::parse(resource.bytes.into(), ParseOptions { preview: true, ..FULL_CHECKS }).unwrap();
            assert_eq!(world.verify(&class, false), Ok(()));
        }
    });
}

#[test]
fn inference_accepts_all_of_java_base() {
    WORLD.with(|world| {
        for resource in world.class_path.image().classes().filter(|resource| resource.module == b"java.base") {
            let class = ClassFile::parse(resource.bytes.into(), ParseOptions { preview: true, ..FULL_CHECKS }).unwrap();
            assert_eq!(verify_methods(&class, &mut world.view(&class, false).unwrap(), inference::infer), Ok(()));
        }
    });
}

/// Xorshift, so that every run makes the same mutants of the same JDK.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0 as usize % limit
    }
}

#[test]
fn damaged_classes_never_cause_a_panic() {
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    let (mut accepted, mut refused) = (0, 0);
    WORLD.with(|world| {
        let originals: Vec<_> = world.class_path.image().classes().filter(|class| class.bytes.len() < 4096).collect();
        for _ in 0..50_000 {
            let mut bytes = originals[random.below(originals.len())].bytes.to_vec();
            if random.below(3) == 0 {
                bytes[7] = 50;
            }
            for _ in 0..=random.below(3) {
                // The code is in the second half.
                let reach = bytes.len() >> random.below(2);
                let position = bytes.len() - 1 - random.below(reach);
                let nudged = bytes[position].wrapping_add(random.below(5) as u8).wrapping_sub(2);
                bytes[position] = if random.below(2) == 0 { nudged } else { random.below(256) as u8 };
            }
            let options = ParseOptions { trusted: random.below(4) == 0, ..FULL_CHECKS };
            match ClassFile::parse(bytes.into(), options).map(|class| world.verify(&class, false)) {
                Ok(Ok(())) => accepted += 1,
                Ok(Err(_)) => refused += 1,
                Err(_) => {}
            }
        }
    });
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted and {refused} refused by the verifier");
}
