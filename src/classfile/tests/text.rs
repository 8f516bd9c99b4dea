use crate::classfile::{descriptor, mutf8};

#[test]
fn every_utf16_unit_survives_a_round_trip() {
    let units: Vec<u16> = (0..=u16::MAX).collect();
    let bytes = mutf8::from_utf16(units.iter().copied());
    assert!(mutf8::is_valid(&bytes, false));
    assert_eq!(mutf8::to_utf16(&bytes), units);
}

#[test]
fn nul_and_supplementary_characters_differ_from_utf8() {
    let (text, bytes) = ("a\0\u{1f600}", b"a\xc0\x80\xed\xa0\xbd\xed\xb8\x80");
    assert_eq!(mutf8::to_string(bytes), text);
    assert_eq!(mutf8::to_string(b"\xed\xa0\xbd"), "\u{fffd}");
}

#[test]
fn refuses_malformed_sequences() {
    for bytes in [&b"\0"[..], b"\x80", b"\xc3", b"\xe2\x82", b"\xf0\x9f\x98\x80", b"\xc1\x81"] {
        assert!(!mutf8::is_valid(bytes, false), "{bytes:x?}");
    }
    assert!(mutf8::is_valid(b"\xc1\x81", true));
}

#[test]
fn splits_a_method_descriptor() {
    let text = b"(J[[ILa)b;[Lp/C;)[D";
    assert!(descriptor::is_method_descriptor(text));
    assert!(descriptor::parameters(text).eq([&b"J"[..], b"[[I", b"La)b;", b"[Lp/C;"]));
    assert_eq!(descriptor::return_type(text), b"[D");
    assert_eq!(descriptor::parameter_slots(text), 5);
    assert_eq!(descriptor::java_method(b"p/C", b"m", text), "double[] p.C.m(long, int[][], a)b, p.C[])");
}

#[test]
fn refuses_malformed_descriptors() {
    let too_deep = "[".repeat(256) + "I";
    for text in ["", "V", "II", "[", "[V", "L;", "Lx", "La.b;", "La//b;", "L/a;", "La/;", "L[I;", "Q", &too_deep] {
        assert!(!descriptor::is_field_descriptor(text.as_bytes()), "{text}");
    }
    assert!(descriptor::is_field_descriptor(&too_deep.as_bytes()[1..]));
    for text in ["", "I", "()", "(V)I", "(I", "()II", "()VV", "(L)V"] {
        assert!(!descriptor::is_method_descriptor(text.as_bytes()), "{text}");
    }
}
