//! Running the bytecode verifier on a loaded class (JVMS 5.4.1).

use super::Class;
use crate::accounts::Activity;
use crate::classfile::ClassFile;
use crate::thread::{Exception, Result, Thread, Thrown};
use crate::verify::{self, Hierarchy, VerifyError};

struct Surroundings<'t> {
    thread: &'t mut Thread,
    class: &'static Class,
}

impl Hierarchy for Surroundings<'_> {
    type Class = &'static Class;
    type Error = Thrown;

    fn current(&self) -> &'static Class {
        self.class
    }

    fn is_hidden(&self) -> bool {
        self.class.is_hidden()
    }

    fn is_java_8(&self) -> bool {
        !super::has_modules()
    }

    fn load(&mut self, name: &[u8]) -> Result<&'static Class> {
        self.class.load_for(self.thread, name)
    }

    fn class_file(&self, class: &'static Class) -> &ClassFile {
        class.file().expect("the verifier asks about no array class")
    }

    fn superclass(&self, class: &'static Class) -> Option<&'static Class> {
        class.superclass()
    }

    fn is_in_current_package(&self, class: &'static Class) -> bool {
        self.class.is_same_package(class)
    }
}

/// Does nothing for a class that the options trust.
pub(super) fn verify(thread: &mut Thread, class: &'static Class) -> Result<()> {
    class.file().filter(|_| !class.loader().is_trusted()).map_or(Ok(()), |file| verify_file(thread, class, file))
}

/// Verifies `file` as that of `class`, unless the JDK generated the class and vouches for it.
pub(super) fn verify_file(thread: &mut Thread, class: &'static Class, file: &ClassFile) -> Result<()> {
    if class.is_unchecked() {
        return Ok(());
    }
    let _span = Activity::Verifying.begin();
    verify::verify_class(file, &mut Surroundings { thread, class }).map_err(|error| match error {
        VerifyError::Load(thrown) => thrown,
        VerifyError::Rejected(rejection) => {
            let is_malformed = rejection.error_class.as_bytes() == Exception::ClassFormatError.class_name();
            let exception = if is_malformed { Exception::ClassFormatError } else { Exception::VerifyError };
            thread.throw(exception, rejection.message)
        }
    })
}
