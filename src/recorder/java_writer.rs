//! The class library's `EventWriter`: one object for each OS thread, through which event classes fill its buffer.
//!
//! A virtual thread uses that of its carrier, which it cannot leave in the middle of an event.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

use super::buffers::{Buffer, Room};
use super::constants::Constant;
use super::{output, storage, threads};
use crate::class::{self, Class, Loader};
use crate::heap::{Ref, RootCell, Strength, TypedField};
use crate::jdk::objects;
use crate::thread::{self, Handle, Result, Thread};

/// The writer's class, and the fields that the VM fills in. Each release has only some of the last three.
struct Layout {
    class: &'static Class,
    thread_id: TypedField<u64>,
    start: TypedField<u64>,
    position: TypedField<u64>,
    end: TypedField<u64>,
    is_valid: TypedField<u8>,
    committed_address: Option<TypedField<u64>>,
    is_excluded: Option<TypedField<u8>>,
    must_pin: Option<TypedField<u8>>,
}

struct Writer {
    layout: &'static Layout,
    object: RootCell,
    buffer: Arc<Buffer>,
    has_grown: bool,
}

thread_local! {
    /// It has no destructor, because a root cell can only be freed while the thread is attached.
    static WRITER: RefCell<ManuallyDrop<Option<Writer>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

fn with_writer<T>(body: impl FnOnce(&mut Writer) -> Option<T>) -> Option<T> {
    WRITER.with_borrow_mut(|writer| body(writer.as_mut()?))
}

pub fn subscribe() {
    thread::events::THREAD_ENDING.subscribe(|| {
        WRITER.with_borrow_mut(|writer| writer.take()).inspect(|writer| writer.buffer.close());
    });
}

fn layout(thread: &mut Thread) -> Result<&'static Layout> {
    static LAYOUT: OnceLock<Layout> = OnceLock::new();
    if let Some(layout) = LAYOUT.get() {
        return Ok(layout);
    }
    keep_strings_in_events(thread)?;
    let class = match Loader::boot().find_class(thread, b"jdk/jfr/internal/event/EventWriter")? {
        Some(class) => class,
        None => class::boot_class(thread, "jdk/jfr/internal/EventWriter")?,
    };
    Ok(LAYOUT.get_or_init(|| Layout {
        class,
        thread_id: class.required_field("threadID"),
        start: class.required_field("startPosition"),
        position: class.required_field("currentPosition"),
        end: class.required_field("maxPosition"),
        is_valid: class.required_field("valid"),
        committed_address: class.typed_field("startPositionAddress"),
        is_excluded: class.typed_field("excluded"),
        must_pin: class.typed_field("pinVirtualThread"),
    }))
}

/// The library would write a string that recurs as a number, and tell the VM of it only once. Such an event could not
/// travel with its constants. A string whose number is not positive is written in full, so the numbers start far below
/// zero.
fn keep_strings_in_events(thread: &mut Thread) -> Result<()> {
    /// The library shifts a number left by 16 bits.
    const FIRST_NUMBER: i64 = i64::MIN >> 17;
    let pool = objects::initialized(thread, "jdk/jfr/internal/StringPool")?;
    let counter = match pool.typed_field("sp").and_then(|field| pool.mirror(thread).get_ref(field)) {
        Some(inner) => inner.get_ref(Class::of(inner).required_field("sidIdx")),
        None => pool.mirror(thread).get_ref(pool.required_field("sidIdx")),
    };
    let counter = thread.non_null(thread.root_nullable(counter))?;
    class::call_virtual(thread, counter, "set", "(J)V", &[FIRST_NUMBER.into()]).map(drop)
}

/// The calling thread's writer, ready for a new event, if it has one.
pub fn current<'s>(thread: &mut Thread<'s>) -> Option<Handle<'s>> {
    with_writer(|Writer { layout, object, buffer, .. }| {
        let (object, identity) = (thread.load(&*object)?, threads::current(thread));
        object.set(layout.thread_id, identity.constant.id());
        layout.is_excluded.inspect(|&field| object.set(field, identity.is_excluded.into()));
        layout.must_pin.inspect(|&field| object.set(field, (thread.current_thread() != thread.object()).into()));
        buffer.begin_event(identity.constant, identity.is_excluded);
        Some(thread.root(object))
    })
}

pub fn create<'s>(thread: &mut Thread<'s>) -> Result<Option<Handle<'s>>> {
    let layout = layout(thread)?;
    thread.ensure_cells()?;
    let object = class::allocate_instance(thread, layout.class)?;
    // Loading the classes may have caused an event, and with it a writer.
    WRITER.with_borrow_mut(|writer| {
        writer.get_or_insert_with(|| {
            let (object, buffer) = (thread.get(object), Buffer::open());
            layout.committed_address.inspect(|&field| object.set(field, buffer.committed_address() as u64));
            let cell = RootCell::new(Some(object), Strength::Strong);
            let mut writer = Writer { layout, object: cell, buffer, has_grown: false };
            writer.make_room(object, 0, 0);
            writer
        });
    });
    Ok(current(thread))
}

impl Writer {
    fn make_room(&mut self, object: Ref<'_>, unfinished: usize, wanted: usize) {
        let room = self.buffer.make_room(unfinished, wanted);
        // A writer that is not valid drops the event that it is writing.
        object.set(self.layout.is_valid, room.is_some().into());
        if let Some(room @ Room { start, end }) = room {
            self.has_grown = Buffer::has_grown(&room);
            object.set(self.layout.start, start as u64);
            object.set(self.layout.position, (start + unfinished) as u64);
            object.set(self.layout.end, end as u64);
        }
    }
}

/// The buffer is full. Returns whether it has grown, in which case JDK 17 calls again after the event.
pub fn flush(thread: &mut Thread, object: Handle, unfinished: i32, wanted: i32) -> bool {
    let has_grown = with_writer(|writer| {
        writer.make_room(thread.get(object), unfinished as usize, wanted as usize);
        Some(writer.has_grown)
    });
    // A thread that outruns the disk is slowed down, so that no event is lost.
    if storage::is_backlogged() {
        thread.safe_region(output::write_stored);
    }
    has_grown.unwrap_or(false)
}

/// Publishes the event that ends at `end`. Returns that, or zero if the writer has been given another place.
pub fn commit(thread: &mut Thread, end: i64) -> i64 {
    let has_moved = with_writer(|writer| {
        writer.buffer.commit(end as usize);
        let object = writer.has_grown.then(|| thread.load(&writer.object)).flatten()?;
        writer.make_room(object, 0, 0);
        Some(())
    });
    if has_moved.is_some() && storage::is_backlogged() {
        thread.safe_region(output::write_stored);
    }
    if has_moved.is_some() { 0 } else { end }
}

/// The number by which the event that Java code is writing refers to a constant.
pub fn refer_to(constant: Option<Constant>) -> i64 {
    let Some(constant) = constant else { return 0 };
    let id = constant.id() as i64;
    with_writer(|writer| {
        writer.buffer.refer_to(constant);
        Some(())
    });
    id
}
