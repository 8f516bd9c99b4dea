//! Redefining and retransforming classes, and the prefixes of the native methods that an agent has wrapped.

use crate::class::{self, Change, Class, string};
use crate::jni::{self, AgentKind, JObject};
use crate::jvmti::interface::{Call, Env, Error, In, Outcome, Text, environments};
use crate::thread::{Exception, Thread, Thrown};

/// A `jvmtiClassDefinition`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct NewFile {
    class: JObject,
    length: i32,
    bytes: In<u8>,
}

fn modifiable<'s>(call: &Call<'_, 's>, class: JObject) -> Outcome<&'s Class> {
    let class = call.class(class)?;
    Error::UnmodifiableClass.unless(class.is_modifiable()).map(|()| class)
}

/// The error that stands for the exception with which a redefinition has failed.
fn error_of(thread: &Thread, thrown: Thrown) -> Error {
    const BY_CLASS: &[(Exception, Error)] = &[
        (Exception::UnsupportedClassVersionError, Error::UnsupportedVersion),
        (Exception::ClassFormatError, Error::InvalidClassFormat),
        (Exception::ClassCircularityError, Error::CircularClassDefinition),
        (Exception::OutOfMemoryError, Error::OutOfMemory),
        (Exception::UnsupportedOperationException, Error::Internal),
    ];
    let exception = thread.get(thread.catch(thrown));
    let message = exception.get_ref(class::offsets().throwable_message).map(string::to_string).unwrap_or_default();
    match Change::ALL.into_iter().find(|change| change.refusal() == message) {
        Some(Change::Supertypes) => Error::HierarchyChanged,
        Some(Change::ClassModifiers) => Error::ClassModifiersChanged,
        Some(Change::Relatives) => Error::ClassAttributeChanged,
        Some(Change::Fields) => Error::SchemaChanged,
        Some(Change::MethodModifiers) => Error::MethodModifiersChanged,
        Some(Change::AddedMethod) => Error::MethodAdded,
        Some(Change::DeletedMethod) => Error::MethodDeleted,
        None if class::is_exception(exception, Exception::NoClassDefFoundError)
            && message.contains("(wrong name: ") =>
        {
            Error::NamesDontMatch
        }
        None => BY_CLASS
            .iter()
            .find(|row| class::is_exception(exception, row.0))
            .map_or(Error::FailsVerification, |row| row.1),
    }
}

/// Each class comes with its new file, or with none if it is to be retransformed.
fn replace(thread: &mut Thread, wanted: Vec<(&Class, Option<Vec<u8>>)>) -> Outcome {
    let replacements =
        wanted.into_iter().map(|(class, bytes)| class.replacement(thread, bytes)).collect::<Result<_, _>>();
    replacements.and_then(|all| class::redefine(thread, all)).map_err(|thrown| error_of(thread, thrown))
}

pub fn redefine(call: &mut Call, count: i32, files: In<NewFile>) -> Outcome {
    let mut wanted = Vec::new();
    for file in files.to_vec(count)? {
        let class = modifiable(call, file.class)?;
        Error::InvalidClassFormat.unless(file.length > 0)?;
        wanted.push((class, Some(file.bytes.to_vec(file.length)?)));
    }
    replace(call.thread, wanted)
}

pub fn retransform(call: &mut Call, count: i32, classes: In<JObject>) -> Outcome {
    let wanted = classes.to_vec(count)?.into_iter().map(|class| Ok((modifiable(call, class)?, None)));
    let wanted = wanted.collect::<Outcome<_>>()?;
    replace(call.thread, wanted)
}

pub fn publish_native_prefixes() {
    // Of two agents that race, the one that publishes last must also have read last.
    static PUBLISHING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _turn = PUBLISHING.lock();
    jni::set_native_prefixes(
        AgentKind::Native,
        environments().flat_map(|env| env.native_prefixes.lock().clone()).collect(),
    );
}

/// Null takes the agent's prefix away.
pub fn set_native_prefix(env: Env, prefix: Text) -> Outcome {
    *env.native_prefixes.lock() = prefix.to_vec().into_iter().collect();
    publish_native_prefixes();
    Ok(())
}

pub fn set_native_prefixes(env: Env, count: i32, prefixes: In<Text>) -> Outcome {
    *env.native_prefixes.lock() = prefixes.to_vec(count)?.into_iter().map(Text::to_vec).collect::<Outcome<_>>()?;
    publish_native_prefixes();
    Ok(())
}
