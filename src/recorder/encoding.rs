//! Values in the format of a recording.
//!
//! An integer takes seven bits a byte, lowest first, and the top bit says that more follow. A ninth byte has all eight.

use std::borrow::Cow;
use std::time::Duration;

use super::constants::Constant;
use super::schema::{self, Form, Type};

#[derive(Clone)]
pub enum Value<'v> {
    /// Null, or the least value of a numeric type, which readers take for "not available".
    Missing,
    Integer(i64),
    Real(f64),
    /// For a field that holds a constant, this is the constant's only field.
    Text(Cow<'v, str>),
    Constant(Constant),
    Record(Fields<'v>),
    Array(Vec<Value<'v>>),
}

/// Values by the names of their fields. One that the type lacks in this release is passed over.
pub type Fields<'v> = Vec<(&'static str, Value<'v>)>;

/// Makes [`Fields`], as in `fields!["gcId" => 7, "name" => "Young"]`.
macro_rules! fields {
    ($($name:literal => $value:expr),* $(,)?) => {
        vec![$(($name, $crate::recorder::encoding::Value::from($value))),*]
    };
}
pub(super) use fields;

macro_rules! conversions {
    ($($type:ty: |$value:ident| $converted:expr;)*) => {$(
        impl<'v> From<$type> for Value<'v> {
            fn from($value: $type) -> Self {
                $converted
            }
        }
    )*};
}

conversions! {
    bool: |value| Value::Integer(value.into());
    i32: |value| Value::Integer(value.into());
    u16: |value| Value::Integer(value.into());
    u32: |value| Value::Integer(value.into());
    i64: |value| Value::Integer(value);
    u64: |value| Value::Integer(value as i64);
    usize: |value| Value::Integer(value as i64);
    f64: |value| Value::Real(value);
    // For a field in ticks or in nanoseconds.
    Duration: |value| Value::Integer(value.as_nanos() as i64);
    &'v str: |value| Value::Text(value.into());
    String: |value| Value::Text(value.into());
    Cow<'v, str>: |value| Value::Text(value);
    Constant: |value| Value::Constant(value);
    Fields<'v>: |value| Value::Record(value);
}

impl<'v, T: Into<Value<'v>>> From<Option<T>> for Value<'v> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Missing, Into::into)
    }
}

/// Bytes, and the constants that they refer to.
#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    pub constants: Vec<Constant>,
}

const NULL_TEXT: u8 = 0;
const UTF8_TEXT: u8 = 3;
/// The size of an entry is written in this many bytes, unless it fits one.
const PADDED_SIZE: usize = 4;

impl Encoder {
    pub fn integer(&mut self, mut value: u64) {
        for _ in 0..8 {
            if value < 0x80 {
                break;
            }
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    /// Writes each field of the type, with the first of `values` that has its name.
    pub fn record(&mut self, of: &Type, values: &[(&str, Value)]) {
        for field in &of.fields {
            let value = values.iter().find(|(name, _)| *name == field.name).map_or(&Value::Missing, |(_, value)| value);
            let field_type = schema::get().type_of(field);
            let write = |encoder: &mut Encoder, value: &Value| match field.is_constant {
                true => encoder.reference(field_type, value),
                false => encoder.value(field_type, value),
            };
            if field.is_array {
                let elements = if let Value::Array(elements) = value { &elements[..] } else { &[] };
                self.integer(elements.len() as u64);
                elements.iter().for_each(|element| write(self, element));
            } else {
                write(self, value);
            }
        }
    }

    fn reference(&mut self, of: &Type, value: &Value) {
        let constant = match value {
            Value::Constant(constant) => constant.clone(),
            Value::Text(_) => Constant::by_content(of, &[(of.fields[0].name.as_str(), value.clone())]),
            _ => return self.integer(0),
        };
        self.integer(constant.id());
        self.constants.push(constant);
    }

    fn value(&mut self, of: &Type, value: &Value) {
        let integer = |missing: i64| if let Value::Integer(integer) = value { *integer } else { missing };
        let real = if let Value::Real(real) = value { *real } else { f64::NAN };
        match (of.form, value) {
            (Form::Boolean, _) => self.bytes.push(integer(0) as u8),
            (Form::Byte, _) => self.bytes.push(integer(i8::MIN.into()) as u8),
            (Form::Short, _) => self.integer((integer(i16::MIN.into()) as u16).into()),
            (Form::Int, _) => self.integer((integer(i32::MIN.into()) as u32).into()),
            (Form::Long, _) => self.integer(integer(i64::MIN) as u64),
            (Form::Float, _) => self.bytes.extend((real as f32).to_be_bytes()),
            (Form::Double, _) => self.bytes.extend(real.to_be_bytes()),
            (Form::Text, Value::Text(text)) => {
                self.bytes.push(UTF8_TEXT);
                self.integer(text.len() as u64);
                self.bytes.extend_from_slice(text.as_bytes());
            }
            (Form::Text, _) => self.bytes.push(NULL_TEXT),
            (Form::Record, Value::Record(values)) => self.record(of, values),
            (Form::Record, _) => self.record(of, &[]),
        }
    }

    /// Makes the bytes an entry of a chunk, which starts with its size, that field included.
    pub fn prefix_size(&mut self) {
        let size = self.bytes.len() + PADDED_SIZE;
        if self.bytes.len() + 1 < 0x80 {
            self.bytes.insert(0, self.bytes.len() as u8 + 1);
        } else if size < 1 << (7 * PADDED_SIZE) {
            self.bytes.splice(
                ..0,
                [size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8 | 0x80, (size >> 21) as u8],
            );
        } else {
            let mut prefix = Encoder::default();
            prefix.integer(size as u64 + 1);
            self.bytes.splice(..0, prefix.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoder;

    fn bytes_of(value: u64) -> Vec<u8> {
        let mut encoder = Encoder::default();
        encoder.integer(value);
        encoder.bytes
    }

    #[test]
    fn an_integer_takes_at_most_nine_bytes() {
        assert_eq!(bytes_of(127), [127]);
        assert_eq!(bytes_of(300), [0xac, 2]);
        assert_eq!(bytes_of(u64::MAX), [0xff; 9]);
        assert_eq!(bytes_of(1 << 63), [0x80; 9]);
    }

    #[test]
    fn the_size_of_an_entry_counts_itself() {
        for (length, prefix) in [(126, &[127][..]), (127, &[0x83, 0x81, 0x80, 0])] {
            let mut entry = Encoder { bytes: vec![0; length], constants: Vec::new() };
            entry.prefix_size();
            assert_eq!(entry.bytes, [prefix, &vec![0; length]].concat());
        }
    }
}
