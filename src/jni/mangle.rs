//! The names under which libraries export native methods.

use std::fmt::Write;

/// The short name of a method, and the long one that tells overloads apart. All three parts are in UTF-16.
/// None if an escape sequence could be mistaken for another, in which case the method links to nothing by name.
pub fn symbol_names(class: &[u16], name: &[u16], descriptor: &[u16]) -> Option<[String; 2]> {
    let short = format!("Java_{}_{}", escape(class)?, escape(name)?);
    let end = descriptor.iter().rposition(|&unit| unit == u16::from(b')'))?;
    let long = format!("{short}__{}", escape(&descriptor[1..end])?);
    Some([short, long])
}

fn escape(text: &[u16]) -> Option<String> {
    let mut escaped = String::with_capacity(text.len());
    let mut after_separator = true;
    for &unit in text {
        match u8::try_from(unit) {
            Ok(b'0'..=b'3') if after_separator => return None,
            Ok(byte) if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            Ok(b'/') => escaped.push('_'),
            Ok(b'_') => escaped.push_str("_1"),
            Ok(b';') => escaped.push_str("_2"),
            Ok(b'[') => escaped.push_str("_3"),
            _ => write!(escaped, "_0{unit:04x}").ok()?,
        }
        after_separator = unit == u16::from(b'/');
    }
    Some(escaped)
}

#[cfg(test)]
mod tests {
    fn names(class: &str, name: &str, descriptor: &str) -> Option<[String; 2]> {
        let [class, name, descriptor] = [class, name, descriptor].map(|text| Vec::from_iter(text.encode_utf16()));
        super::symbol_names(&class, &name, &descriptor)
    }

    #[test]
    fn special_characters_are_escaped() {
        let [short, long] = names("p/A$B", "is_ü", "([DLjava/lang/String;)F").unwrap();
        assert_eq!(short, "Java_p_A_00024B_is_1_000fc");
        assert_eq!(long, format!("{short}___3DLjava_lang_String_2"));
    }

    #[test]
    fn a_name_that_looks_like_an_escape_does_not_link() {
        assert_eq!(names("p/1A", "run", "()V"), None);
        assert_eq!(names("A", "2run", "()V"), None);
        assert!(names("p/4A", "run1", "()V").is_some());
    }
}
