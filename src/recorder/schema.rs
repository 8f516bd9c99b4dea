//! The types of the VM's events and constants, with the settings of each.
//!
//! The class library describes these types to readers, from a table in its module. That table differs in each release,
//! so the VM reads it too, and writes each value by the name of its field.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI64};

use hashbrown::HashMap;

use crate::class;
use crate::classfile::Reader;

/// How a value of a type is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Text,
    /// Its fields, one after the other.
    Record,
}

pub struct Field {
    pub name: String,
    type_name: String,
    /// Whether it holds the number of a constant, and not the value itself.
    pub is_constant: bool,
    pub is_array: bool,
    /// The place of its type in the schema.
    type_index: usize,
}

pub struct Type {
    pub name: String,
    pub id: u64,
    pub form: Form,
    pub fields: Vec<Field>,
    pub has_duration: bool,
    pub has_stack_trace: bool,
    pub settings: Settings,
}

/// What the running recordings want of an event type.
#[derive(Default)]
pub struct Settings {
    pub is_enabled: AtomicBool,
    pub wants_stack_trace: AtomicBool,
    /// The least duration, in ticks.
    pub threshold: AtomicI64,
}

pub struct Schema {
    types: Vec<Type>,
    by_name: HashMap<String, usize>,
    by_id: HashMap<u64, usize>,
}

pub const THREAD: &str = "java.lang.Thread";
pub const STACK_TRACE: &str = "jdk.types.StackTrace";

static SCHEMA: OnceLock<Schema> = OnceLock::new();

/// The schema of the installed JDK. Ends the process if that has none in a known layout.
pub fn get() -> &'static Schema {
    const PATH: &str = "jdk/jfr/internal/types/metadata.bin";
    SCHEMA.get_or_init(|| {
        let bytes = class::boot_class_path().read_resource(b"jdk.jfr", PATH.as_bytes());
        let schema = bytes.and_then(|bytes| Schema::parse(&bytes));
        schema.unwrap_or_else(|| crate::release::refuse(format_args!("the resource {PATH} in a known layout")))
    })
}

/// A type that every release has.
pub fn required(name: &str) -> &'static Type {
    get().named(name).unwrap_or_else(|| crate::release::refuse(format_args!("Flight Recorder's type {name}")))
}

/// The columns that later releases have added to a type's row.
#[derive(Clone, Copy)]
struct Layout {
    has_internal_flag: bool,
    has_level: bool,
}

impl Schema {
    /// The table does not say which layout it has. The right one is that in which it ends with its last row.
    fn parse(bytes: &[u8]) -> Option<Schema> {
        let layouts = [(false, false), (true, false), (true, true)];
        let mut types = layouts.into_iter().find_map(|(has_internal_flag, has_level)| {
            let mut reader = Reader::new(bytes);
            let layout = Layout { has_internal_flag, has_level };
            read_list(&mut reader, |reader| read_type(reader, layout)).filter(|_| reader.rest().is_empty())
        })?;
        let by_name: HashMap<_, _> = types.iter().zip(0..).map(|(it, index)| (it.name.clone(), index)).collect();
        let by_id = types.iter().zip(0..).map(|(it, index)| (it.id, index)).collect();
        for field in types.iter_mut().flat_map(|it| &mut it.fields) {
            field.type_index = *by_name.get(&field.type_name)?;
        }
        Some(Schema { types, by_name, by_id })
    }

    pub fn named(&self, name: &str) -> Option<&Type> {
        self.by_name.get(name).map(|&index| &self.types[index])
    }

    pub fn with_id(&self, id: i64) -> Option<&Type> {
        self.by_id.get(&id.cast_unsigned()).map(|&index| &self.types[index])
    }

    pub fn type_of(&self, field: &Field) -> &Type {
        &self.types[field.type_index]
    }
}

fn read_list<T>(reader: &mut Reader, mut read: impl FnMut(&mut Reader) -> Option<T>) -> Option<Vec<T>> {
    (0..reader.u32()?).map(|_| read(reader)).collect()
}

fn read_text(reader: &mut Reader) -> Option<String> {
    let length = reader.u16()?;
    Some(String::from_utf8_lossy(reader.take(length.into())?).into_owned())
}

fn skip_texts(reader: &mut Reader, count: usize) -> Option<()> {
    (0..count).try_for_each(|_| reader.u16().and_then(|length| reader.take(length.into())).map(drop))
}

fn read_flags<const N: usize>(reader: &mut Reader) -> Option<[bool; N]> {
    Some(reader.array()?.map(|byte| byte != 0))
}

fn read_field(reader: &mut Reader) -> Option<Field> {
    let (name, type_name) = (read_text(reader)?, read_text(reader)?);
    // The label and the description.
    skip_texts(reader, 2)?;
    let [is_constant, is_array, _is_unsigned] = read_flags(reader)?;
    // The annotations, the transition and the relation.
    skip_texts(reader, 3)?;
    let [_is_experimental] = read_flags(reader)?;
    Some(Field { name, type_name, is_constant, is_array, type_index: 0 })
}

fn read_type(reader: &mut Reader, layout: Layout) -> Option<Type> {
    let declared = read_list(reader, read_field)?;
    let name = read_text(reader)?;
    // The label, the description and the category.
    skip_texts(reader, 3)?;
    let [has_thread, has_stack_trace, has_start] = read_flags(reader)?;
    let is_periodic = !read_text(reader)?.is_empty();
    let [has_cutoff, _has_throttle] = read_flags(reader)?;
    skip_texts(reader, layout.has_level.into())?;
    // Whether it is experimental, and whether it is internal.
    reader.take(1 + usize::from(layout.has_internal_flag))?;
    let id = u64::from_be_bytes(reader.array()?);
    let [is_event, _is_relation] = read_flags(reader)?;

    let has_duration = is_event && (has_start && !is_periodic || has_cutoff);
    let has_stack_trace = is_event && has_stack_trace && !is_periodic;
    let implied = [
        (is_event, "startTime", "long"),
        (has_duration, "duration", "long"),
        (is_event && has_thread, "eventThread", THREAD),
        (has_stack_trace, "stackTrace", STACK_TRACE),
    ];
    let mut fields = Vec::new();
    for (_, name, type_name) in implied.into_iter().filter(|&(is_present, ..)| is_present) {
        let is_constant = type_name != "long";
        fields.push(Field {
            name: name.into(),
            type_name: type_name.into(),
            is_constant,
            is_array: false,
            type_index: 0,
        });
    }
    fields.extend(declared);
    let form = match name.as_str() {
        "boolean" => Form::Boolean,
        "byte" => Form::Byte,
        "short" | "char" => Form::Short,
        "int" => Form::Int,
        "long" => Form::Long,
        "float" => Form::Float,
        "double" => Form::Double,
        "java.lang.String" => Form::Text,
        _ => Form::Record,
    };
    Some(Type { name, id, form, fields, has_duration, has_stack_trace, settings: Settings::default() })
}
