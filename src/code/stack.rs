//! The one stack walker.
//!
//! A thread pushes an *anchor* whenever it passes into the interpreter, compiled code or a native method. The walker
//! follows the list of anchors, and from each one the interpreter's frames or the frame pointers of compiled code. It
//! never looks at a Rust frame. A stack may be walked by its own thread, or by another while its thread is stopped.

use super::compiled::{CompiledCode, PositionId, Site, Source};
use super::{Frame, Kind, Register, RegisterCode};
use crate::class::{Class, Method, Revision, RevisionId};
use crate::classfile::{Bci, Code, VmAnnotations};
use crate::heap::Ref;
use crate::thread::{Anchor, AnchorKind, FrameVisitor, Thread, ThreadState};

/// A method that is running, whether it has a frame of its own or was inlined.
#[derive(Clone, Copy)]
pub struct JavaFrame<'c> {
    pub method: &'c Method,
    /// The method's class as it was when the call began. None if the call has ended, and that revision has been freed.
    pub owner: Option<Revision<'c>>,
    pub bci: Bci,
}

impl<'c> JavaFrame<'c> {
    /// The code to which `bci` refers. None for a native method.
    pub fn code(self) -> Option<Code<'c>> {
        self.owner?.method(self.method)?.code()
    }

    pub fn source_file(self) -> Option<&'c [u8]> {
        self.owner?.file()?.source_file()
    }

    /// What [`JavaFrame::recall`] needs to find the revision again.
    pub fn revision(self) -> RevisionId {
        self.owner.map_or(RevisionId::ORIGINAL, Revision::id)
    }

    /// A frame that was noted earlier. What it names is kept until the thread's innermost scope ends.
    pub fn recall(thread: &Thread<'c>, method: &Method, revision: RevisionId, bci: Bci) -> Self {
        let owner = method.class().find_revision(thread, revision).map(|owner| owner.held(thread));
        JavaFrame { method: method.held(thread), owner, bci }
    }
}

/// The two words that a frame pointer points at, on every supported machine.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FrameRecord {
    pub caller: *const FrameRecord,
    pub return_address: usize,
}

#[derive(Clone, Copy)]
pub struct CompiledFrame<'c> {
    pub code: &'c CompiledCode<'c>,
    pub site: &'c Site<'c>,
    pub record: *const FrameRecord,
}

impl CompiledFrame<'_> {
    /// The compiled frame that made the call whose frame is at `callee`. None if Rust did.
    ///
    /// # Safety
    /// `callee` is the frame of a stub or of compiled code, on a stack that does not change while the result is in use.
    #[inline]
    pub unsafe fn caller_of(callee: *const FrameRecord) -> Option<Self> {
        // SAFETY: the caller's promise.
        let (record, found) = unsafe { ((*callee).caller, CompiledCode::find((*callee).return_address)) };
        found.map(|(code, site)| CompiledFrame { code, site, record })
    }
}

/// A physical frame.
#[derive(Clone, Copy)]
pub enum Activation<'c> {
    Interpreted(&'c Frame),
    Compiled(CompiledFrame<'c>),
    Native(&'c Method),
}

impl Activation<'_> {
    /// How many of the thread's [`frames`] this physical frame stands for, and which of their locks have been elided.
    /// Bit `n` is set if the lock that was taken while `n` others were held is on a virtual object.
    pub fn extent(self) -> (usize, u32) {
        let Activation::Compiled(CompiledFrame { code, site, .. }) = self else { return (1, 0) };
        let positions = std::iter::successors(Some(site.position), |&id| code.position(id).caller);
        (positions.count(), code.tables.virtual_locks_at(site))
    }
}

/// The physical frames of a thread, newest first.
pub fn activations(state: &ThreadState) -> impl Iterator<Item = Activation<'_>> {
    let mut next_anchor: *const Anchor = state.anchor.get();
    let (mut kind, mut position) = (AnchorKind::Native, 0);
    std::iter::from_fn(move || {
        loop {
            if position == 0 {
                // SAFETY: anchors lie in Rust frames that have not returned.
                let anchor = unsafe { next_anchor.as_ref() }?;
                (kind, position, next_anchor) = (anchor.kind, anchor.position.get(), anchor.previous);
                continue;
            }
            let current = std::mem::take(&mut position);
            match kind {
                AnchorKind::Native | AnchorKind::NativeStub => {
                    // SAFETY: a native anchor holds its method.
                    return Some(Activation::Native(unsafe { &*(current as *const Method) }));
                }
                AnchorKind::Interpreter => {
                    // SAFETY: the interpreter saves its newest frame before it calls out, and frames link to callers.
                    let frame = unsafe { &*(current as *const Frame) };
                    if frame.code.is_some() {
                        position = frame.caller as usize;
                        return Some(Activation::Interpreted(frame));
                    }
                }
                AnchorKind::Compiled => {
                    // SAFETY: a stub saves its frame pointer before it calls out, and compiled code keeps the chain.
                    if let Some(frame) = unsafe { CompiledFrame::caller_of(current as *const FrameRecord) } {
                        position = frame.record as usize;
                        return Some(Activation::Compiled(frame));
                    }
                }
            }
        }
    })
}

/// The methods that a thread is in, newest first. Native and hidden ones are included.
pub fn frames(state: &ThreadState) -> impl Iterator<Item = JavaFrame<'_>> {
    let mut activations = activations(state);
    let mut inlined: Option<(&CompiledCode, PositionId)> = None;
    std::iter::from_fn(move || {
        let (code, pc) = loop {
            if let Some((compiled, id)) = inlined {
                let position = compiled.position(id);
                inlined = position.caller.map(|caller| (compiled, caller));
                break (position.code, position.pc);
            }
            match activations.next()? {
                Activation::Native(method) => {
                    return Some(JavaFrame { method, owner: Some(method.class().original()), bci: Bci(0) });
                }
                Activation::Interpreted(frame) => break frame.location()?,
                Activation::Compiled(frame) => inlined = Some((frame.code, frame.site.position)),
            }
        };
        Some(JavaFrame { method: code.method(), owner: Some(code.owner()), bci: code.origin(pc).bci })
    })
}

/// Whether the method is the one through which every privileged action runs. Access control reads its locals.
pub fn is_privileged_call(method: &Method) -> bool {
    method.name() == b"executePrivileged"
        && method.class().is_boot()
        && method.class().name() == b"java/security/AccessController"
}

/// Whether the thread is in a method with `@ReservedStackAccess`, inlined or not.
pub fn has_reserved_stack_access(state: &ThreadState) -> bool {
    /// Such a method is a short critical section, and an overflow must not cost a walk of the whole stack.
    const DEEPEST_SECTION: usize = 256;
    let mut newest = frames(state).take(DEEPEST_SECTION);
    newest.any(|frame| frame.method.annotations().contains(VmAnnotations::RESERVED_STACK_ACCESS))
}

/// The frame does not tell what a variable holds: that is dead or a virtual object, or the runtime is making an exception
/// that leaves a compiled frame.
pub struct UnknownLocal;

/// A local variable of reference type, in the newest frame of `method`. None is null.
pub fn reference_local<'t>(thread: &'t Thread, method: &Method, slot: u16) -> Result<Option<Ref<'t>>, UnknownLocal> {
    let wanted = Register(slot);
    let require_live = |code: &RegisterCode, pc, moment| {
        code.live(pc, moment).iter().find(|&live| live == (wanted, Kind::Reference)).ok_or(UnknownLocal)
    };
    for activation in activations(thread.state()) {
        let word = match activation {
            Activation::Native(_) => continue,
            Activation::Interpreted(frame) => {
                let Some((code, pc)) = frame.location().filter(|(code, _)| code.method() == method) else { continue };
                require_live(code, pc, frame.moment())?;
                Frame::register(frame, wanted).cast()
            }
            Activation::Compiled(CompiledFrame { code, site, record }) => {
                let is_in_method = |&id: &PositionId| code.position(id).code.method() == method;
                let mut positions = std::iter::successors(Some(site.position), |&id| code.position(id).caller);
                if !positions.any(|id| is_in_method(&id)) {
                    continue;
                }
                let frame =
                    code.tables.frames_at(site).find(|frame| is_in_method(&frame.position)).ok_or(UnknownLocal)?;
                let position = code.position(frame.position);
                require_live(position.code, position.pc, frame.moment)?;
                match code.tables.registers_of(frame).iter().find(|&&(register, _)| register == wanted) {
                    Some(&(_, Source::Slot(slot, Kind::Reference))) => code.slot_address(record as usize, slot),
                    Some(&(_, Source::Cell(index))) => return Ok(thread.load(&code.cells[index as usize])),
                    Some(_) => return Err(UnknownLocal),
                    // The table leaves out the live registers that are zero.
                    None => return Ok(None),
                }
            }
        };
        // SAFETY: the collector keeps a live reference up to date, in a frame of either engine.
        return Ok(unsafe { Ref::from_address(*word) });
    }
    Err(UnknownLocal)
}

fn visit_class(visitor: &mut dyn FrameVisitor, class: &Class) {
    if class.shape.unloadable {
        visitor.cell(class.mirror_cell.id());
    }
}

/// Reports what a stopped thread's frames keep alive.
pub fn visit_frames(state: &ThreadState, visitor: &mut dyn FrameVisitor) {
    let mut last_map = None;
    for activation in activations(state) {
        match activation {
            Activation::Native(method) => visit_class(visitor, method.class()),
            Activation::Interpreted(frame) => {
                let Some((code, pc)) = frame.location() else { continue };
                visit_class(visitor, code.method().class());
                code.owner().token().into_iter().for_each(|token| visitor.cell(token.id()));
                // A deep stack is mostly one call repeated, so the previous frame's reference map is reused if it can
                // be.
                last_map.take_if(|(position, _)| *position != frame.position.get());
                let (_, map) =
                    last_map.get_or_insert_with(|| (frame.position.get(), code.reference_map(pc, frame.moment())));
                for &register in map.iter() {
                    visitor.slot(Frame::register(frame, register).cast());
                }
            }
            Activation::Compiled(CompiledFrame { code, site, record }) => {
                visitor.code(code.memory.start);
                code.cells.iter().for_each(|cell| visitor.cell(cell.id()));
                for &slot in &code.tables.reference_slots[site.references.start as usize..site.references.end as usize]
                {
                    visitor.slot(code.slot_address(record as usize, slot));
                }
            }
        }
    }
}
