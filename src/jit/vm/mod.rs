//! The compiler's only access to the running program.
//!
//! [`Vm`] records each answer that it gives as a [`Fact`]. Compiled code is right in any run in which its facts hold,
//! provided that the classes have the same fingerprints and the options are the same. The answer that something is not
//! yet linked or set is not recorded, because the code for that case is right whatever happens later.
//!
//! Classes, methods, fields and code are handed out as views, which show nothing that could differ in such a run. A
//! test checks that `ir`, `emit`, `build` and `opt` name no other part of the VM.
//!
//! Objects are held strongly while the compiler works. Finished code holds them strongly only while it runs, and is
//! dropped when one of them dies, so idle code never keeps a class from being unloaded.

mod code;
mod facts;
mod receivers;
mod views;

use hashbrown::{HashMap, HashSet};

pub use self::code::{ClassProfile, Code};
pub use self::facts::{Dispatch, Fact, Identity, Linked};
pub use self::views::{Class, Field, HandleOffsets, Method, ThreadRoot};
pub use crate::class::Linker;
use crate::class::{self, CallTarget, Loader};
use crate::classfile::{BasicType, PoolIndex};
pub use crate::code::compiled::CallPath;
use crate::code::compiled::PathReceiver;
use crate::code::link::{self, Operand};
use crate::code::profile::Speculations;
use crate::code::{EngineOptions, ExecutionMode, Form, Pc, RegisterCode};
use crate::heap::{CellRef, FieldOffset, Ref, RootCell, ShapeKind, Strength};
use crate::thread::Thread;

/// How much a compilation may speculate. It is less for a method whose code keeps failing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpeculationLevel {
    None,
    /// The compiler may speculate where that has not failed before, but ignores the profile's counts and classes.
    Unprofiled,
    All,
}

struct Entry<'c> {
    cell: RootCell,
    identity: Identity<'c>,
    /// For an array whose non-zero elements never change: how many dimensions deep that holds.
    stable_dimensions: u8,
}

pub struct Vm<'c> {
    thread: Thread<'c>,
    speculation: SpeculationLevel,
    objects: Vec<Entry<'c>>,
    /// The indices of the objects. Addresses would not do as keys, since objects move.
    by_identity: HashMap<Identity<'c>, Vec<u32>>,
    /// Which of the objects stand for revisions of redefined classes.
    tokens: Vec<u32>,
    /// How many of the objects the facts have described.
    described: u32,
    /// With repeats.
    facts: Vec<Fact<'c>>,
    inlined: HashSet<Code<'c>>,
    calls_object_constructor: bool,
    receivers: Vec<PathReceiver<'c>>,
    /// [`class::substitution_epoch`] as the compilation began.
    pub substitution_epoch: u32,
    /// Whether the code that is being restored is another program's.
    pub is_stand_in: bool,
}

/// What the runtime takes from a finished compilation, and gives to one that it restores.
impl<'c> Vm<'c> {
    pub fn new(thread: Thread<'c>, speculation: SpeculationLevel) -> Self {
        let (objects, by_identity, tokens, described, facts, inlined, receivers) = Default::default();
        let calls_object_constructor = class::has_object_constructor();
        Vm {
            thread,
            speculation,
            objects,
            by_identity,
            tokens,
            described,
            facts,
            inlined,
            calls_object_constructor,
            receivers,
            substitution_epoch: class::substitution_epoch(),
            is_stand_in: false,
        }
    }

    /// Whether `Object.<init>` had code when the compilation began. That needs no fact: only an agent can give it code,
    /// and from then on no code is saved or restored.
    pub fn calls_object_constructor(&self) -> bool {
        self.calls_object_constructor
    }

    pub fn facts(&self) -> &[Fact<'c>] {
        &self.facts
    }

    /// The methods that are assumed to have no override.
    pub fn assumptions(&self) -> impl Iterator<Item = &'c class::Method> {
        self.facts.iter().filter_map(|fact| if let Fact::NoOverride(method) = fact { Some(method.0) } else { None })
    }

    /// The code that is part of the compilation, apart from its root.
    pub fn inlined(&self) -> Vec<&'c RegisterCode> {
        self.inlined.iter().map(|code| code.0).collect()
    }

    pub fn restore_inlined(&mut self, inlined: &[&'c RegisterCode]) {
        self.inlined.extend(inlined.iter().copied().map(Code));
    }

    pub fn restore_profile(&self, code: Code) {
        super::saved::restore_profile(&self.thread, code.0);
    }

    pub fn save(&self, task: super::queue::Task<'c>, code: &super::lower::MachineCode<'c>) {
        super::saved::record(&self.thread, task, self, code);
    }

    /// A cell with which finished code holds an object.
    pub fn owned_cell(&self, index: u32) -> RootCell {
        RootCell::new(Some(self.get(index)), Strength::Owned)
    }

    /// The objects that finished code must hold even if it never loads them: the mirrors of unloadable classes, and the
    /// tokens of revisions. They keep those alive while the code runs, and their death has the code freed.
    pub fn ties(&self) -> impl Iterator<Item = u32> {
        let can_die = |&index: &u32| matches!(self.identity(index), Identity::Mirror(it) if it.shape().unloadable);
        (0..self.objects.len() as u32).filter(can_die).chain(self.tokens.iter().copied())
    }

    /// Runs `work` in a safe region, so that collections need not wait for it. It must not look at the running program.
    pub fn while_safe<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.thread.safe_region(work)
    }

    /// Adds an object that no fact leads to, for a graph that is never run.
    pub fn adopt(&mut self, cell: CellRef) -> Option<u32> {
        self.object_in(cell)
    }
}

/// What the compiler asks.
impl<'c> Vm<'c> {
    fn get(&self, index: u32) -> Ref<'_> {
        self.thread.load(&self.objects[index as usize].cell).expect("a strong cell stays full")
    }

    /// The index of the object that `find` gives, which is the same for the same object.
    fn add(&mut self, find: impl for<'v> FnOnce(&'v Self) -> Option<Ref<'v>>) -> Option<u32> {
        let object = find(self)?;
        let held = |class: &class::Class| Class(class.held(&self.thread));
        let identity = match object.shape().kind {
            ShapeKind::Mirror => Identity::Mirror(held(class::Class::from_mirror(object))),
            _ if object.shape().is_array() => Identity::Array(held(class::Class::of(object)), object.length()),
            _ => Identity::Instance(held(class::Class::of(object))),
        };
        let mut alike = self.by_identity.get(&identity).into_iter().flatten();
        if let Some(&known) = alike.find(|&&index| self.objects[index as usize].cell.load() == object.address()) {
            return Some(known);
        }
        let (cell, index) = (RootCell::new(Some(object), Strength::Strong), self.objects.len() as u32);
        self.objects.push(Entry { cell, identity, stable_dimensions: 0 });
        self.by_identity.entry(identity).or_default().push(index);
        Some(index)
    }

    fn object_in(&mut self, cell: CellRef) -> Option<u32> {
        self.add(|vm| vm.thread.load(cell))
    }

    fn note(&mut self, fact: Fact<'c>) {
        self.facts.push(fact);
        let count = self.objects.len() as u32;
        let newcomers = std::mem::replace(&mut self.described, count)..count;
        if !matches!(fact, Fact::Mirror(..)) {
            self.facts.extend(newcomers.map(|index| Fact::Object(index, self.objects[index as usize].identity)));
        }
    }

    /// Lets a collection happen.
    pub fn poll(&mut self) {
        self.thread.poll();
    }

    pub fn identity(&self, index: u32) -> Identity<'c> {
        self.objects[index as usize].identity
    }

    /// None if the instruction has not been linked, or needs no linking.
    pub fn linked(&mut self, code: Code<'c>, pc: Pc) -> Option<Linked<'c>> {
        let linked = if code.form(pc) == Form::Invoke {
            match link::quickened_call(code.0, pc)? {
                CallTarget::Adapter(method, Some(cell)) => Linked::Adapter(Method(method), self.object_in(cell)?),
                CallTarget::Direct(method) | CallTarget::Adapter(method, None) => {
                    Linked::Call(Dispatch::Direct, Method(method))
                }
                CallTarget::Virtual(method) => Linked::Call(Dispatch::Virtual, Method(method)),
                CallTarget::Interface(method) => Linked::Call(Dispatch::Interface, Method(method)),
            }
        } else {
            match link::quickened_operand(&self.thread, code.0, pc)? {
                Operand::Field(field) => Linked::Field(Field(field)),
                Operand::Class(class) => Linked::Class(Class(class)),
                Operand::Cell(cell) => Linked::Object(self.object_in(cell)),
                Operand::Raw => Linked::Number(code.0[pc].wide()),
            }
        };
        self.note(Fact::Link(code, pc, linked));
        Some(linked)
    }

    /// The class that a descriptor in `holder` names, if its loader is known to give one.
    pub fn named_class(&mut self, holder: Class<'c>, name: &[u8]) -> Option<Class<'c>> {
        let class = Class(class::certain_class(holder.0.loader(), name)?);
        self.note(Fact::Named(holder, class));
        Some(class)
    }

    /// The class that all implementations of an interface extend so far. Like a profile, this is only a guess.
    pub fn sole_implementor(&self, interface: Class<'c>) -> Option<Class<'c>> {
        interface.0.sole_implementor().map(Class)
    }

    /// The class that an entry of the constant pool names, if it has been resolved.
    pub fn resolved_class(&mut self, code: Code<'c>, index: PoolIndex) -> Option<Class<'c>> {
        let class = Class(code.0.owner().resolved_class(index)?);
        self.note(Fact::Resolved(code, index, class));
        Some(class)
    }

    pub fn mirror(&mut self, class: Class<'c>) -> u32 {
        let index = self.add(|vm| Some(class.0.mirror(&vm.thread))).expect("a class has a mirror");
        self.note(Fact::Mirror(class, index));
        index
    }

    /// Makes the code depend on `class`: the class stays loaded while the code runs, and unloading it frees the code.
    pub fn keep(&mut self, class: Class<'c>) {
        if class.shape().unloadable && !self.by_identity.contains_key(&Identity::Mirror(class)) {
            self.mirror(class);
        }
    }

    /// Keeps `code` from being freed during the compilation, and while the finished code has a frame.
    pub fn keep_code(&mut self, code: Code<'c>) {
        self.keep(code.method().class());
        let token = code.0.owner().token().and_then(|token| self.object_in(token));
        self.tokens.extend(token);
    }

    /// Makes `code` part of the compilation, which then lasts only until that code is redefined.
    pub fn inline(&mut self, code: Code<'c>) {
        if self.inlined.insert(code) {
            self.keep_code(code);
            self.restore_profile(code);
        }
    }

    /// Like [`Vm::inline`], for a method of the JDK whose meaning the compiler knows. False if an agent has changed it.
    pub fn replace(&mut self, code: Code<'c>) -> bool {
        let is_original = code.0.owner().is_original();
        if is_original {
            self.inline(code);
        }
        is_original
    }

    /// Reads a field or element for constant folding. If it is not `is_final` it is taken to be `@Stable`, and is
    /// constant only once it is not zero. None if it is not constant yet.
    pub fn number_at(
        &mut self,
        holder: u32,
        offset: FieldOffset,
        basic_type: BasicType,
        is_final: bool,
    ) -> Option<u64> {
        assert!(basic_type != BasicType::Reference && offset.0 as usize + basic_type.size() <= self.get(holder).size());
        // SAFETY: the bytes lie in the object, and are not taken for a reference.
        let bits = Some(unsafe { link::read_field(self.get(holder), offset, basic_type) })
            .filter(|&it| is_final || it != 0)?;
        self.note(Fact::Number(holder, offset, basic_type, bits));
        Some(bits)
    }

    /// Like [`Vm::number_at`].
    pub fn object_at(&mut self, holder: u32, offset: FieldOffset, is_final: bool) -> Option<Option<u32>> {
        let found = self.add(|vm| vm.get(holder).reference_at(offset));
        (is_final || found.is_some()).then(|| self.note(Fact::Reference(holder, offset, found)))?;
        Some(found)
    }

    /// The two counts that the JDK keeps for a test in a method handle. Like any profile, they need no fact.
    pub fn test_counts(&self, array: u32) -> Option<[i32; 2]> {
        let is_pair = self.identity(array) == Identity::Array(Class::primitive_array(BasicType::Int), 2);
        is_pair.then(|| self.get(array).elements().try_into().ok())?
    }

    /// The method that a `MemberName` has been resolved to.
    pub fn member_method(&mut self, member: u32) -> Option<Method<'c>> {
        let method = Method(link::member_method(self.get(member))?.held(&self.thread));
        // The compiled code may outlive the `MemberName`, so a linker method must be kept for it.
        method.0.keep_linker(None);
        self.note(Fact::Member(member, method));
        Some(method)
    }

    pub fn is_initialized(&mut self, class: Class<'c>) -> bool {
        class.0.is_initialized().then(|| self.note(Fact::Initialized(class))).is_some()
    }

    /// A class of the boot loader, if it has been initialised.
    pub fn initialized_boot_class(&mut self, name: &[u8]) -> Option<Class<'c>> {
        Loader::boot().find_loaded(name).map(Class).filter(|&class| self.is_initialized(class))
    }

    /// A class of the same loader as `neighbour`, if it has been initialised.
    pub fn initialized_class_beside(&mut self, neighbour: Class<'c>, name: &str) -> Option<Class<'c>> {
        neighbour.0.loader().find_loaded(name.as_bytes()).map(Class).filter(|&class| self.is_initialized(class))
    }

    /// The class of arrays of `component`, if it has been made. That takes no fact: a run that restores code makes the
    /// array classes that it names.
    pub fn array_class(&self, component: Class<'c>) -> Option<Class<'c>> {
        component.0.existing_array_class().map(Class)
    }

    /// Records the assumption of class hierarchy analysis that `method` has no override. False if it already has one.
    pub fn assume_no_override(&mut self, method: Method<'c>) -> bool {
        method.0.watch_overrides().then(|| self.note(Fact::NoOverride(method))).is_some()
    }

    pub fn stable_dimensions(&self, index: u32) -> u8 {
        self.objects[index as usize].stable_dimensions
    }

    pub fn mark_stable(&mut self, index: u32, dimensions: u8) {
        let known = &mut self.objects[index as usize].stable_dimensions;
        *known = dimensions.max(*known);
    }

    /// Whether an instruction may be compiled on `speculation`.
    pub fn may_speculate(&self, code: Code<'c>, pc: Pc, speculation: Speculations) -> bool {
        self.speculation > SpeculationLevel::None && !code.0.failed_speculations(pc).intersects(speculation)
    }

    pub fn may_use_profiles(&self) -> bool {
        self.speculation == SpeculationLevel::All
    }

    /// Whether methods are compiled before they have run.
    pub fn compiles_first(&self) -> bool {
        EngineOptions::get().mode == ExecutionMode::CompileFirst
    }

    /// Whether a debugger may look at any frame. Such code is never saved, so the answer needs no record.
    pub fn is_debuggable(&self) -> bool {
        crate::code::marks::is_debuggable()
    }

    /// Whether an agent may ask for the object in any local, or for any monitor that is held. That is never saved either.
    pub fn keeps_objects(&self) -> bool {
        crate::code::marks::keeps_objects()
    }

    /// Whether code is to deoptimise now and then for no reason, as a test.
    pub fn deoptimizes_often(&self) -> bool {
        EngineOptions::get().deoptimize_often
    }
}
