//! Links the commonest `invokedynamic` sites to a plain static method, so that a program need not start
//! `java.lang.invoke` for them. Starting it costs more than all the rest of starting the VM.
//!
//! The library still does the work: `lambda` reuses the proxy class that the JDK generated for such a site, and
//! `concatenation` calls the routines that the JDK's method handles would. A site that is unusual or wrong in any way
//! is left to the JDK, which also reports the error.

mod concatenation;
mod lambda;

use crate::class::events::LinkByJdk;
use crate::class::{CallTarget, Class, Loader, Revision, has_security_manager, resolve_type};
use crate::classfile::{
    ClassFile, Constant, ConstantPool, DynamicRef, MemberKind, MemberRef, PoolIndex, ReferenceKind, descriptor,
};
use crate::thread::{Result, Thread};

/// An `invokedynamic` site whose bootstrap method is a static method of a class.
struct CallSite<'c> {
    caller: Revision<'c>,
    pool: ConstantPool<'c>,
    name: &'c [u8],
    descriptor: &'c [u8],
    bootstrap: MemberRef<'c>,
    arguments: Vec<PoolIndex>,
}

impl<'c> CallSite<'c> {
    fn read(caller: Revision<'c>, site: DynamicRef<'c>) -> Option<Self> {
        let file = caller.file()?;
        let (pool, entry) = (file.pool(), file.bootstrap_method(site.bootstrap_method)?);
        let Constant::MethodHandle { kind: ReferenceKind::InvokeStatic, member } = pool.get(entry.handle)? else {
            return None;
        };
        let bootstrap = pool.member_ref(member).filter(|member| member.kind == MemberKind::Method)?;
        let arguments = entry.arguments().collect();
        Some(CallSite { caller, pool, name: site.name, descriptor: site.descriptor, bootstrap, arguments })
    }

    /// Loads and checks what the JDK would have been given, up to the static arguments. Gives the site's own types.
    fn resolve(&self, thread: &mut Thread) -> Result<Vec<&'c Class>> {
        // Only a loader of the program's own can notice or refuse a request for the JDK's classes.
        if !self.caller.class.loader().is_builtin() {
            self.caller.resolve_class(thread, self.bootstrap.class)?;
            self.resolve_types(thread, self.bootstrap.descriptor)?;
        }
        self.resolve_types(thread, self.descriptor)
    }

    /// Resolves the parameter types of a method descriptor, and then its result type.
    fn resolve_types(&self, thread: &mut Thread, descriptor: &[u8]) -> Result<Vec<&'c Class>> {
        let names = descriptor::parameters(descriptor).chain([descriptor::return_type(descriptor)]);
        names.map(|name| resolve_type(thread, self.caller.class, name)).collect()
    }
}

/// Links a site directly if it can, and otherwise by calling `through_jdk`.
pub(super) fn link<'s>(
    thread: &mut Thread<'s>,
    caller: Revision,
    site: DynamicRef<'_>,
    through_jdk: LinkByJdk<'_, 's>,
) -> Result<CallTarget<'s>> {
    // A security manager is asked about what the bootstrap methods look up. A class that an agent redefines may have
    // many revisions, and a proxy class that is defined here would outlast its own.
    let is_allowed = !has_security_manager(thread) && !caller.class.is_redefined();
    let Some(site) = CallSite::read(caller, site).filter(|_| is_allowed) else { return through_jdk(thread) };
    match (site.pool.class_name(site.bootstrap.class).unwrap_or_default(), site.bootstrap.name) {
        (b"java/lang/invoke/LambdaMetafactory", b"metafactory" | b"altMetafactory")
            if agents_have_spared(thread, LAMBDA_LINKERS)? =>
        {
            lambda::link(thread, &site, through_jdk)
        }
        (b"java/lang/invoke/StringConcatFactory", b"makeConcatWithConstants")
            if agents_have_spared(thread, CONCATENATION_LINKERS)? =>
        {
            concatenation::link(thread, &site)?.map_or_else(|| through_jdk(thread), Ok)
        }
        _ => through_jdk(thread),
    }
}

/// The classes of `java.lang.invoke` whose work a direct link skips.
const LINKERS: &[&str] = &["MethodHandleNatives", "CallSite", "BootstrapMethodInvoker"];
const LAMBDA_LINKERS: &[&str] =
    &["LambdaMetafactory", "AbstractValidatingLambdaMetafactory", "InnerClassLambdaMetafactory"];
const CONCATENATION_LINKERS: &[&str] = &["StringConcatFactory"];

/// Whether no agent has changed how the JDK links a kind of site. The classes are loaded, so that agents get to see them.
fn agents_have_spared(thread: &mut Thread, linkers: &[&str]) -> Result<bool> {
    if !super::has_agents() {
        return Ok(true);
    }
    for name in LINKERS.iter().chain(linkers) {
        let class = Loader::boot().find_class(thread, format!("java/lang/invoke/{name}").as_bytes())?;
        // Only the bytes of the JDK's image are borrowed.
        if !class.is_some_and(|class| !class.is_redefined() && class.file().is_some_and(ClassFile::is_borrowed)) {
            return Ok(false);
        }
    }
    Ok(true)
}
