//! Building a class in the class space, and taking it down again.

use std::mem::size_of;
use std::ptr::NonNull;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;

use super::class::Traits;
use super::layout::{InstanceLayout, StaticLayout};
use super::lookup::MemberTable;
use super::module::Package;
use super::revision::Redefinitions;
use super::space::{Block, Demand};
use super::supertypes::Supertypes;
use super::vtable::VtablePlan;
use super::{Class, Field, Kept, Loader, Method, itable, space};
use crate::classfile::{AccessFlags, BasicType, ClassFile};
use crate::heap::{FieldOffset, RootCell, Shape, Strength};
use crate::sync::initialization::{Progress, State};
use crate::thread::{Result, Thread};

/// Everything that is known about a class before it has an address.
pub(in crate::class) struct Blueprint<'c> {
    pub name: Box<[u8]>,
    pub file: Option<ClassFile>,
    pub loader: &'c Loader,
    pub package: &'c Package,
    pub access: AccessFlags,
    pub traits: Traits,
    pub basic_type: BasicType,
    pub superclass: Option<&'c Class>,
    pub interfaces: Box<[&'c Class]>,
    pub component: Option<&'c Class>,
    pub shape: Shape,
    pub instance_layout: InstanceLayout,
    pub static_layout: StaticLayout,
    /// The offset of each field, in the order of the class file.
    pub field_offsets: Vec<FieldOffset>,
    pub members: MemberTable,
    /// The hash of each method's name and descriptor, in the order of the class file.
    pub signature_hashes: Vec<u32>,
    pub vtable: VtablePlan<'c>,
}

/// Where the parts of a class's block start, and its size.
fn block_layout(vtable_length: usize, method_count: usize, field_count: usize) -> [usize; 3] {
    let methods = (Class::VTABLE_OFFSET + vtable_length * size_of::<u32>()).next_multiple_of(align_of::<Method>());
    let fields = methods + method_count * size_of::<Method>();
    [methods, fields, fields + field_count * size_of::<Field>()]
}

/// What a class with a block of `size` bytes asks of the class space. Like HotSpot's limit, the account leaves out the
/// text of names and strings, so that a limit which was found to be enough there is enough here.
fn demand(size: usize, file: Option<&ClassFile>, loader: &Loader, traits: Traits) -> Demand {
    let owned_file = file.filter(|file| !file.is_borrowed());
    let elsewhere = owned_file.map_or(0, ClassFile::size_without_text);
    Demand { size, elsewhere, is_exempt: loader.is_boot() && !traits.contains(Traits::HIDDEN) }
}

impl<'c> Blueprint<'c> {
    fn block_layout(&self) -> [usize; 3] {
        block_layout(self.vtable.len(), self.signature_hashes.len(), self.field_offsets.len())
    }

    /// The block in which the class can be built. `None` if the class space is full, or there is no cell for its
    /// mirror.
    pub fn try_reserve(&self) -> Option<Block> {
        self.reserve_by(Block::new)
    }

    pub fn reserve_by(&self, take: fn(Demand) -> Option<Block>) -> Option<Block> {
        let [.., size] = self.block_layout();
        take(demand(size, self.file.as_ref(), self.loader, self.traits)).filter(|_| RootCell::has_room())
    }

    /// Like [`Blueprint::try_reserve`], but collects to make room, and throws `OutOfMemoryError` if that fails.
    pub fn reserve(&self, thread: &mut Thread) -> Result<Block> {
        thread.with_metaspace(|| self.try_reserve())
    }

    /// Builds the class in the block that was reserved for it, as yet without a mirror.
    ///
    /// # Safety
    /// Only a class in the registry is ever freed. Once this one is there, the caller keeps it alive for `'c`.
    pub unsafe fn build(self, block: Block) -> &'c Class {
        let (method_count, field_count) = (self.signature_hashes.len(), self.field_offsets.len());
        let [methods, fields, _] = self.block_layout();
        let block = block.keep();
        let address = block.addr().get() as u32;
        // SAFETY: both offsets lie within the block.
        let (methods, fields) = unsafe { (block.add(methods).cast::<Method>(), block.add(fields).cast::<Field>()) };
        let place = Supertypes::place(&self, address);
        // SAFETY: a class's mirror keeps its loader, with that loader's packages, and its supertypes alive.
        let (loader, package, superclass, interfaces) = unsafe {
            let interfaces = self.interfaces.iter().map(|&interface| Kept::new(interface)).collect();
            (Kept::new(self.loader), Kept::new(self.package), self.superclass.map(|it| Kept::new(it)), interfaces)
        };
        let class = Class {
            // SAFETY: a class keeps its superclass alive, and is laid out after its fields.
            shape: unsafe { self.shape.inheriting(self.superclass.map(|parent| &parent.shape)) },
            display: place.display,
            component: self.component.map_or(0, Class::address),
            secondary_mask: place.supertypes.mask(),
            secondary: place.supertypes.table(),
            itable: itable::empty(),
            hash: place.hash,
            mirror_cell: RootCell::new(None, Strength::Owned),
            progress: Progress::new(if self.file.is_some() { State::Loaded } else { State::Initialized }),
            is_withheld: AtomicBool::new(false),
            display_index: if let super::supertypes::SubtypeTest::Display(depth) = place.test {
                depth as u8
            } else {
                0
            },
            implementor: AtomicU32::new(0),
            test: place.test,
            traits: self.traits,
            basic_type: self.basic_type,
            access: self.access,
            height: place.height,
            vtable_length: self.vtable.len() as u32,
            array: AtomicU32::new(0),
            nest_host: AtomicU32::new(0),
            modifiers: AtomicU32::new(0),
            instance_layout: self.instance_layout,
            static_layout: self.static_layout,
            name: self.name,
            file: self.file,
            redefinitions: Redefinitions::default(),
            loader,
            package,
            superclass,
            interfaces,
            supertypes: place.supertypes,
            methods: NonNull::slice_from_raw_parts(methods, method_count),
            fields: NonNull::slice_from_raw_parts(fields, field_count),
            members: self.members,
            resolved: OnceLock::new(),
            accrued: Mutex::default(),
            assigns_finals_late: OnceLock::new(),
        };
        // SAFETY: the block is fresh, aligned to 64 and laid out by `block_layout`. The constructors of members do not
        // read the class's members, and no one else sees the class until all of them are written.
        unsafe {
            block.cast::<Class>().write(class);
            let class = Class::from_address(address);
            let first_hash = Method::reserve_hashes(method_count);
            for (position, &signature_hash) in self.signature_hashes.iter().enumerate() {
                let index = self.vtable.index_of(position);
                methods.add(position).write(Method::declared(class, position, signature_hash, index, first_hash));
            }
            for (position, &offset) in self.field_offsets.iter().enumerate() {
                fields.add(position).write(Field::declared(class, position, offset));
            }
            let vtable = block.add(Class::VTABLE_OFFSET).cast::<u32>();
            self.vtable.fill(NonNull::slice_from_raw_parts(vtable, self.vtable.len()).as_mut(), class);
            class
        }
    }
}

impl Class {
    fn demand(&self) -> Demand {
        let [.., size] = block_layout(self.vtable_length as usize, self.methods.len(), self.fields.len());
        demand(size, self.file.as_ref(), &self.loader, self.traits)
    }

    /// The bytes with which the class counts towards `-XX:MaxMetaspaceSize`.
    pub fn metadata_size(&self) -> usize {
        self.demand().total()
    }

    /// Frees the class, its members and all that it owns.
    ///
    /// # Safety
    /// Nothing refers to the class or its members any more, except classes that are being destroyed too.
    pub(in crate::class) unsafe fn destroy(address: u32) {
        let class = address as usize as *mut Class;
        // SAFETY: the caller hands over the block, in which `build` wrote the class and its methods.
        unsafe {
            let demand = (*class).demand();
            let accrued = (*class).accrued.get_mut();
            accrued
                .made_methods
                .iter()
                .chain(&accrued.added_methods)
                .for_each(|method| Method::destroy_made(method.address()));
            (*class).methods.drop_in_place();
            class.drop_in_place();
            space::free(address as usize, demand);
        }
    }
}
