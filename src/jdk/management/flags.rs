//! `HotSpotDiagnosticMXBean`, through which programs read and set the [flags](crate::jdk::flags).

use crate::class::{self, boxing, string};
use crate::classfile::BasicType;
use crate::jdk::flags::{self, Flag, Origin};
use crate::jdk::objects;
use crate::jni::{VmNative, vm_natives};
use crate::release;
use crate::thread::{Exception, Handle, Result, Thread, Value};

pub const NATIVES: &[VmNative] = vm_natives! {
    "com/sun/management/internal/Flag" {
        "getInternalFlagCount" => |_: &mut Thread| flags::all().len() as i32,
        "getAllFlagNames" => all_names,
        "getFlags" => find,
        "setBooleanValue" => |thread: &mut Thread, name: Handle, on: bool| set(thread, name, &on.to_string()),
        "setLongValue" => |thread: &mut Thread, name: Handle, number: i64| set(thread, name, &number.to_string()),
        "setDoubleValue" => |thread: &mut Thread, name: Handle, number: f64| set(thread, name, &number.to_string()),
        "setStringValue" => set_text,
    }
};

/// Fills `results` with the flags that exist among `names`, or with all if that is null. Returns how many.
fn find(thread: &mut Thread, names: Option<Handle>, results: Handle, count: i32) -> Result<i32> {
    let mut found = match thread.get_nullable(names) {
        None => flags::all(),
        Some(names) => {
            let names = (0..names.length() as usize).filter_map(|index| names.element(index));
            names.filter_map(|name| flags::find(&string::to_string(name))).collect()
        }
    };
    found.truncate(count.clamp(0, thread.get(results).length() as i32) as usize);
    for (index, flag) in found.iter().enumerate() {
        thread.scope(|thread| {
            let object = to_java(thread, flag)?;
            thread.get(results).set_element(index, Some(thread.get(object)));
            Ok(())
        })?;
    }
    Ok(found.len() as i32)
}

fn to_java<'s>(thread: &mut Thread<'s>, flag: &Flag) -> Result<Handle<'s>> {
    let origin = origin_constant(thread, flag.origin)?;
    let value = match flag.value {
        flags::Value::Bool(on) => boxing::box_value(thread, BasicType::Boolean, on.into())?,
        // As on HotSpot, an unsigned value above the largest `long` wraps around.
        flags::Value::Integer(number) => boxing::box_value(thread, BasicType::Long, Value::Long(number as i64))?,
        flags::Value::Double(number) => boxing::box_value(thread, BasicType::Double, Value::Double(number))?,
        flags::Value::Text(ref text) => Some(string::new(thread, text)?),
    };
    let name = string::new(thread, flag.declaration.name)?;
    // `getDiagnosticOptions` lists the flags that are both writable and external.
    let writable = flag.declaration.is_writable(release::current());
    let external = writable;
    let descriptor = "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V";
    let arguments = [name.into(), value.into(), writable.into(), external.into(), origin.into()];
    objects::construct(thread, "com/sun/management/internal/Flag", descriptor, &arguments)
}

fn origin_constant<'s>(thread: &mut Thread<'s>, origin: Origin) -> Result<Option<Handle<'s>>> {
    let name = match origin {
        Origin::Default => "DEFAULT",
        Origin::Ergonomic => "ERGONOMIC",
        Origin::CommandLine => "VM_CREATION",
        Origin::Environment => "ENVIRON_VAR",
        Origin::File => "CONFIG_FILE",
        Origin::Image => "OTHER",
        Origin::Management => "MANAGEMENT",
        Origin::Attach => "ATTACH_ON_DEMAND",
    };
    let origins: &class::Class = objects::initialized(thread, "com/sun/management/VMOption$Origin")?;
    let field = origins.typed_field(name).ok_or_else(|| thread.throw(Exception::NoSuchFieldError, name))?;
    Ok(thread.root_nullable(origins.mirror(thread).get_ref(field)))
}

fn all_names<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    let names: Vec<_> = flags::all().iter().map(|flag| flag.declaration.name).collect();
    objects::string_array(thread, &names)
}

fn set_text(thread: &mut Thread, name: Handle, text: Handle) -> Result<()> {
    let text = string::to_string(thread.get(text));
    set(thread, name, &text)
}

fn set(thread: &mut Thread, name: Handle, text: &str) -> Result<()> {
    let name = string::to_string(thread.get(name));
    flags::set(&name, text, Origin::Management)
        .map_err(|error| thread.throw(Exception::IllegalArgumentException, error.to_string()))
}
