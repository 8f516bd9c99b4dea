//! Breakpoints and watched fields, and arming the marks at which they take effect.
//!
//! An access that has not run yet does not know its field. So a watch arms every access that names a field of that
//! name and type, and the thread that gets there finds out whether it is the one.

use std::collections::BTreeMap;
use std::sync::Once;

use parking_lot::RwLock;

use crate::class::{self, Class, Field, Method};
use crate::classfile::{Bci, PoolIndex, bytecode};
use crate::code::{Form, Pc, RegisterCode, obsolete};
use crate::jit;
use crate::jni::{self, FieldId, JObject, MethodId};
use crate::jvmti::classes::{equivalence, fields, ids};
use crate::jvmti::interface::{Call, Env, Error, Outcome};
use crate::thread::{StoppedWorld, Thread, safepoint};

struct Watch {
    env: Env,
    /// The addresses of the field and of its class.
    field: u32,
    class: u32,
    name: Box<[u8]>,
    descriptor: Box<[u8]>,
    is_modification: bool,
}

struct Points {
    /// By the address of the method.
    breakpoints: BTreeMap<u32, Vec<(Bci, Env)>>,
    watches: Vec<Watch>,
}

static POINTS: RwLock<Points> = RwLock::new(Points { breakpoints: BTreeMap::new(), watches: Vec::new() });

/// For the instruction of a field access, whether it writes.
pub fn is_modification(form: Form) -> Option<bool> {
    match form {
        Form::GetField | Form::GetStatic => Some(false),
        Form::PutField | Form::PutStatic => Some(true),
        _ => None,
    }
}

impl Points {
    /// The breakpoints that concern some code. Those of a method do not apply to its obsolete versions.
    fn in_code(&self, thread: Option<&Thread>, code: &RegisterCode) -> &[(Bci, Env)] {
        let applies =
            |_: &&Vec<_>| thread.is_none_or(|thread| equivalence::is_current(thread, code.method(), code.owner()));
        self.breakpoints.get(&code.method().address()).filter(applies).map_or(&[], Vec::as_slice)
    }

    /// Whether the instruction at `pc` may access a watched field.
    fn may_be_watched(&self, code: &RegisterCode, pc: Pc) -> bool {
        let Some(writes) = is_modification(code.form(pc)) else { return false };
        let named = code.pool().member_ref(PoolIndex(code[pc].c)).map(|member| (member.name, member.descriptor));
        self.watches
            .iter()
            .any(|watch| watch.is_modification == writes && named == Some((&watch.name, &watch.descriptor)))
    }

    /// Tells whether a mark has changed. New code, which is never obsolete, comes with no thread.
    fn arm(&self, thread: Option<&Thread>, code: &RegisterCode) -> bool {
        let breakpoints = self.in_code(thread, code);
        let has_breakpoint = |pc| breakpoints.iter().any(|&(bci, _)| bci == code.origin(pc).bci);
        code.arm_marks(|pc| has_breakpoint(pc) || !self.watches.is_empty() && self.may_be_watched(code, code.next(pc)))
    }
}

pub fn arm_new_code(code: &RegisterCode) {
    POINTS.read().arm(None, code);
}

/// The agents that have a breakpoint at the mark at `pc`.
pub fn set_at(thread: &Thread, code: &RegisterCode, pc: Pc) -> Vec<Env> {
    let points = POINTS.read();
    points
        .in_code(Some(thread), code)
        .iter()
        .filter(|&&(bci, _)| bci == code.origin(pc).bci)
        .map(|&(_, env)| env)
        .collect()
}

pub fn may_be_watched(code: &RegisterCode, pc: Pc) -> bool {
    POINTS.read().may_be_watched(code, pc)
}

pub fn watchers_of(field: &Field, is_modification: bool) -> Vec<Env> {
    let is_meant = |watch: &&Watch| (watch.field, watch.is_modification) == (field.address(), is_modification);
    POINTS.read().watches.iter().filter(is_meant).map(|watch| watch.env).collect()
}

/// Changes the points with the world stopped, and then arms the code of one method, or of all.
fn change(thread: &mut Thread, only: Option<&Method>, change: impl FnOnce(&mut Points) -> Outcome) -> Outcome {
    safepoint::inspect(thread, |thread, world| {
        let mut points = POINTS.write();
        change(&mut points)?;
        let mut bodies = obsolete::all(world);
        match only {
            Some(method) => bodies.extend(method.code.body(thread)),
            None => {
                let methods = class::all_classes(thread).into_iter().flat_map(Class::methods_of_all_revisions);
                bodies.extend(methods.filter_map(|method| method.code.body(thread)));
            }
        }
        bodies.retain(|code| only.is_none_or(|method| method == code.method()) && points.arm(Some(thread), code));
        jit::debugging::marks_changed(world, &bodies);
        Ok(())
    })
}

pub fn change_breakpoint<const SETS: bool>(call: &mut Call, method: MethodId, location: i64) -> Outcome {
    let (env, found) = (call.env, ids::find_method(call.thread, method)?);
    let mut starts = found.code().into_iter().flat_map(|code| bytecode::instructions(code.bytecode));
    let (bci, _) = starts.find(|(bci, _)| i64::from(bci.0) == location).ok_or(Error::InvalidLocation)?;
    // The specification gives no error for this, and HotSpot accepts it too. No new call would reach the breakpoint.
    if found.is_obsolete(call.thread) {
        return Error::NotFound.unless(SETS);
    }
    if SETS {
        // Without its register code, the method would not be seen to have lost an intrinsic.
        let _ = crate::code::body_of(call.thread, found.method);
    }
    change(call.thread, Some(found.method), |points| {
        let set = points.breakpoints.entry(found.method.address()).or_default();
        match set.iter().position(|&other| other == (bci, env)) {
            None if SETS => set.push((bci, env)),
            Some(index) if !SETS => _ = set.remove(index),
            _ => return Err(if SETS { Error::Duplicate } else { Error::NotFound }),
        }
        Ok(())
    })
}

fn change_watch(call: &mut Call, class: JObject, field: FieldId, is_modification: bool, sets: bool) -> Outcome {
    static LISTENING: Once = Once::new();
    let (env, field) = (call.env, fields::find(call, class, field)?);
    LISTENING.call_once(|| jni::events::FIELD_ACCESSING.subscribe(super::execution::native_access));
    change(call.thread, None, |points| {
        let is_same =
            |watch: &Watch| (watch.env, watch.field, watch.is_modification) == (env, field.address(), is_modification);
        match points.watches.iter().position(is_same) {
            None if sets => {
                let (name, descriptor, class) =
                    (field.name().into(), field.descriptor().into(), field.class().address());
                points.watches.push(Watch { env, field: field.address(), class, name, descriptor, is_modification });
            }
            Some(index) if !sets => _ = points.watches.remove(index),
            _ => return Err(if sets { Error::Duplicate } else { Error::NotFound }),
        }
        Ok(())
    })
}

pub fn change_access_watch<const SETS: bool>(call: &mut Call, class: JObject, field: FieldId) -> Outcome {
    change_watch(call, class, field, false, SETS)
}

pub fn change_modification_watch<const SETS: bool>(call: &mut Call, class: JObject, field: FieldId) -> Outcome {
    change_watch(call, class, field, true, SETS)
}

/// Clears all that the calling agent has set.
pub fn clear_all(call: &mut Call) -> Outcome {
    let env = call.env;
    if !crate::code::marks::is_debuggable() {
        return Ok(());
    }
    change(call.thread, None, |points| {
        points.breakpoints.values_mut().for_each(|set| set.retain(|&(_, owner)| owner != env));
        points.watches.retain(|watch| watch.env != env);
        Ok(())
    })
}

impl Points {
    fn clear_breakpoints_in(&mut self, class: &Class) {
        class.methods_of_all_revisions().for_each(|method| _ = self.breakpoints.remove(&method.address()));
    }
}

/// A redefinition clears the breakpoints in its class. The compiler has set the old code aside by now.
pub fn classes_redefined(world: &StoppedWorld<'_>, classes: &[&Class]) {
    let mut points = POINTS.write();
    classes.iter().for_each(|class| points.clear_breakpoints_in(class));
    let mut bodies = obsolete::all(world);
    bodies.retain(|code| classes.contains(&code.method().class()) && points.arm(None, code));
    jit::debugging::marks_changed(world, &bodies);
}

pub fn forget_class(class: &Class) {
    let mut points = POINTS.write();
    points.clear_breakpoints_in(class);
    points.watches.retain(|watch| watch.class != class.address());
}
