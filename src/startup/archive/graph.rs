//! A graph of objects as bytes, with their identity hashes and interned strings.
//!
//! The bytes are the classes by name, then what is needed to allocate each object, and then the contents of each. A
//! reference is its object's number. The fields that the VM injects are left out, as they point into one process.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::class::{self, Class, Loader, string};
use crate::classfile::{BasicType, Reader, Writer};
use crate::heap::{FieldOffset, Ref, ShapeKind, header};
use crate::thread::{Handle, Thread};

/// Objects are numbered from one.
pub const NULL: u32 = 0;

// What follows the class in an object's description.
const HAS_HASH: u8 = 1;
const IS_INTERNED: u8 = 2;

struct Node<'t> {
    object: Ref<'t>,
    class: u16,
    is_interned: bool,
    /// What its reference fields or elements hold.
    references: Vec<u32>,
}

/// Gathers objects while nothing can move them.
pub struct Builder<'t> {
    thread: &'t Thread<'t>,
    /// Objects whose fields are to be read from another object.
    stand_ins: Vec<(Ref<'t>, Ref<'t>)>,
    numbers: HashMap<usize, u32>,
    nodes: Vec<Node<'t>>,
    classes: Vec<&'t Class>,
    class_indices: HashMap<&'t Class, u16>,
}

fn references(object: Ref<'_>) -> impl Iterator<Item = Option<Ref<'_>>> {
    let shape = object.shape();
    let length = if shape.kind == ShapeKind::ReferenceArray { object.length() as usize } else { 0 };
    let fields = shape.references.iter().map(move |&offset| object.reference_at(offset));
    fields.chain((0..length).map(move |index| object.element(index)))
}

/// The offsets of the 32-bit words that hold an object's fields or elements.
fn words(object: Ref<'_>) -> impl ExactSizeIterator<Item = FieldOffset> + use<> {
    let start = if object.shape().is_array() { header::ARRAY_DATA } else { header::SIZE };
    (start..object.size() as u32).step_by(size_of::<u32>()).map(FieldOffset)
}

impl<'t> Builder<'t> {
    pub fn new(thread: &'t Thread, stand_ins: Vec<(Ref<'t>, Ref<'t>)>) -> Self {
        let (numbers, class_indices) = (HashMap::new(), HashMap::new());
        Builder { thread, stand_ins, numbers, nodes: Vec::new(), classes: Vec::new(), class_indices }
    }

    /// The classes of the objects so far.
    pub fn classes(&self) -> &[&'t Class] {
        &self.classes
    }

    /// Adds all that `root` reaches, and gives its number. `None` if any of it means something only in this process.
    pub fn add(&mut self, root: Option<Ref<'t>>) -> Option<u32> {
        let mut next = self.nodes.len();
        let number = self.number(root)?;
        while let Some(node) = self.nodes.get(next) {
            if !node.is_interned {
                let targets = references(self.contents(node.object));
                self.nodes[next].references = targets.map(|target| self.number(target)).collect::<Option<_>>()?;
            }
            next += 1;
        }
        Some(number)
    }

    fn contents(&self, object: Ref<'t>) -> Ref<'t> {
        self.stand_ins.iter().find(|(original, _)| *original == object).map_or(object, |&(_, stand_in)| stand_in)
    }

    fn number(&mut self, object: Option<Ref<'t>>) -> Option<u32> {
        let Some(object) = object else { return Some(NULL) };
        if let Some(&number) = self.numbers.get(&object.address()) {
            return Some(number);
        }
        let class = Class::of(object);
        let is_special = matches!(class.shape.kind, ShapeKind::Mirror | ShapeKind::Reference(_));
        if is_special || class.has_finalizer() || !class.is_boot() || class.element_class().is_hidden() {
            return None;
        }
        let is_interned = class == class::well_known().string && string::is_interned(self.thread, object);
        let class = *self.class_indices.entry(class).or_insert_with(|| {
            self.classes.push(class);
            self.classes.len() as u16 - 1
        });
        self.nodes.push(Node { object, class, is_interned, references: Vec::new() });
        self.numbers.insert(object.address(), self.nodes.len() as u32);
        Some(self.nodes.len() as u32)
    }

    /// The classes of the objects that one reaches, as indices, those of the nearest objects first.
    pub fn classes_reached(&self, root: u32) -> Vec<u16> {
        let (mut is_seen, mut queue, mut next) = (vec![false; self.nodes.len() + 1], vec![root], 0);
        is_seen[NULL as usize] = true;
        let (mut is_listed, mut classes) = (vec![false; self.classes.len()], Vec::new());
        while let Some(&number) = queue.get(next) {
            next += 1;
            if !std::mem::replace(&mut is_seen[number as usize], true) {
                let node = &self.nodes[number as usize - 1];
                queue.extend(&node.references);
                if !std::mem::replace(&mut is_listed[usize::from(node.class)], true) {
                    classes.push(node.class);
                }
            }
        }
        classes
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.list(&self.classes, |writer, class| {
            writer.bytes(class.name());
            writer.u32(class.shape.size);
        });
        writer.list(&self.nodes, describe);
        for node in self.nodes.iter().filter(|node| !node.is_interned) {
            write_contents(writer, self.contents(node.object), &node.references);
        }
    }
}

fn describe(writer: &mut Writer, node: &Node<'_>) {
    let hash = node.object.hash();
    writer.u16(node.class);
    writer.u8(if hash == 0 { 0 } else { HAS_HASH } | if node.is_interned { IS_INTERNED } else { 0 });
    if node.is_interned {
        writer.bytes(&string::to_mutf8(node.object));
    } else if node.object.shape().is_array() {
        writer.u32(node.object.length());
    }
    if hash != 0 {
        writer.u32(hash);
    }
}

fn write_contents(writer: &mut Writer, object: Ref<'_>, references: &[u32]) {
    let (class, start) = (Class::of(object), writer.0.len());
    match class.shape.kind {
        ShapeKind::ReferenceArray => writer.0.extend(references.iter().flat_map(|number| number.to_ne_bytes())),
        ShapeKind::PrimitiveArray => {
            writer.0.extend(words(object).flat_map(|at| (object.bits_at(at, 4) as u32).to_ne_bytes()))
        }
        _ => {
            writer.0.resize(start + (class.shape.size - header::SIZE) as usize, 0);
            let place = |offset: u32| start + (offset - header::SIZE) as usize;
            let fields = class.superclass_chain().flat_map(Class::fields);
            for field in fields.filter(|field| !field.is_static() && field.basic_type != BasicType::Reference) {
                for offset in (field.offset.0..).take(field.basic_type.size()) {
                    writer.0[place(offset)] = object.bits_at(FieldOffset(offset), 1) as u8;
                }
            }
            for (offset, number) in class.shape.references.iter().zip(references) {
                writer.0[place(offset.0)..][..size_of::<u32>()].copy_from_slice(&number.to_ne_bytes());
            }
        }
    }
}

/// Objects that have been read. The classes are loaded, but not initialised.
pub struct Graph<'s> {
    pub classes: Vec<&'static Class>,
    objects: Vec<Handle<'s>>,
}

impl Graph<'_> {
    /// Allocates and fills the objects that a [`Builder`] wrote. Returns `None` if the bytes do not fit the loaded
    /// classes, or if the heap is too small, which leaves an exception pending.
    pub fn read<'s>(thread: &mut Thread<'s>, reader: &mut Reader<'_>) -> Option<Graph<'s>> {
        let classes = reader.list(|reader| {
            let class = Loader::boot().find_class(thread, reader.bytes()?).ok()??;
            (reader.u32()? == class.shape.size).then_some(class)
        })?;
        let mut unfilled = Vec::new();
        let objects = reader.list(|reader| {
            let (class, flags) = (classes.get(usize::from(reader.u16()?))?, reader.u8()?);
            let object = match flags & IS_INTERNED {
                0 if class.is_array() => thread.allocate_array(&class.shape, reader.u32()? as i32),
                0 => thread.allocate(&class.shape),
                _ => string::intern_mutf8(thread, reader.bytes()?),
            };
            let object = object.ok()?;
            unfilled.extend((flags & IS_INTERNED == 0).then_some(object));
            if flags & HAS_HASH != 0 {
                thread.get(object).assign_hash(reader.u32()?);
            }
            Some(object)
        })?;
        let graph = Graph { classes, objects };
        unfilled.into_iter().try_for_each(|object| graph.fill(thread, thread.get(object), reader))?;
        Some(graph)
    }

    /// The object with this number, or `None` for [`NULL`].
    pub fn object(&self, number: u32) -> Option<Handle<'_>> {
        self.objects.get((number as usize).wrapping_sub(1)).copied()
    }

    fn fill(&self, thread: &Thread, object: Ref<'_>, reader: &mut Reader<'_>) -> Option<()> {
        let target = |number| thread.get_nullable(self.object(number));
        if object.shape().kind == ShapeKind::ReferenceArray {
            let (numbers, _) = reader.take(object.length() as usize * size_of::<u32>())?.as_chunks();
            for (index, number) in numbers.iter().map(|&number| u32::from_ne_bytes(number)).enumerate() {
                if number != NULL {
                    object.set_element(index, target(number));
                }
            }
        } else {
            let offsets = words(object);
            let (contents, _) = reader.take(offsets.len() * size_of::<u32>())?.as_chunks();
            let mut contents = SmallVec::<[u32; 32]>::from_iter(contents.iter().map(|&word| u32::from_ne_bytes(word)));
            for &offset in object.shape().references.iter() {
                let number = std::mem::take(contents.get_mut((offset.0 - header::SIZE) as usize / size_of::<u32>())?);
                // SAFETY: the shape has a reference there.
                unsafe { object.write_ref(offset, target(number)) };
            }
            // A new object is all zeros.
            for (offset, bits) in offsets.zip(contents).filter(|&(_, bits)| bits != 0) {
                // SAFETY: the word lies among the object's fields or elements, and is no reference.
                unsafe { object.write(offset, bits) };
            }
        }
        Some(())
    }
}
