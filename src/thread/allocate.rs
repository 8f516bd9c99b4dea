//! Allocation on behalf of a thread, and identity hashes.
//!
//! An object comes from the thread's allocation buffer if it fits, and otherwise from the heap. If the heap is full,
//! ever deeper collections are tried before `OutOfMemoryError` is thrown.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::fence;

use super::events::{ALLOCATED_SLOWLY, SlowAllocation};
use super::{Exception, Handle, Result, Thread, ThreadState, Thrown};
use crate::heap::{self, Cause, Ref, Shape, ShapeKind, header};

/// A thread's buffers double from this size, so that one which allocates little wastes little.
pub(super) const FIRST_BUFFER: usize = 2 << 10;
const LARGEST_BUFFER: usize = 128 << 10;
/// The most bytes that are zeroed without a chance to stop for a safepoint.
const LONGEST_ZEROING: usize = 8 << 20;
/// The longest array, as on HotSpot.
const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;

impl ThreadState {
    /// Gives up what is left of the allocation buffer. The thread is the caller, or is stopped.
    pub(super) fn retire_buffer(&self) {
        let top = self.allocation_top.replace(0);
        let unused = self.allocation_end.replace(0) - top;
        if unused > 0 {
            // SAFETY: the memory is this thread's. A walk of the heap steps over zeros.
            unsafe { (top as *mut u8).write_bytes(0, unused) };
        }
        let taken = &self.control().taken;
        taken.store(taken.load(Relaxed) - unused as u64, Relaxed);
        self.publish_allocation();
    }

    /// Like [`ThreadState::retire_buffer`], for a collection. That wastes what is left of each thread's buffer, so the
    /// next ones are smaller, and only a thread that allocates much keeps large ones.
    pub(super) fn retire_and_shrink_buffer(&self) {
        self.retire_buffer();
        self.buffer_size.update(|size| (size / 4).max(FIRST_BUFFER));
    }

    fn allocated_bytes(&self) -> u64 {
        self.control().taken.load(Relaxed) - (self.allocation_end.get() - self.allocation_top.get()) as u64
    }

    /// Brings the figure that other threads read up to date.
    pub(super) fn publish_allocation(&self) {
        self.control().allocated.store(self.allocated_bytes(), Relaxed);
    }

    fn count_allocation(&self, size: usize) {
        let taken = &self.control().taken;
        taken.store(taken.load(Relaxed) + size as u64, Relaxed);
        self.publish_allocation();
    }

    /// Takes `size` bytes for an object from the buffer, if it has room. They are zero after the header, which the
    /// caller must write before the next safepoint.
    #[inline(always)]
    pub fn bump(&self, size: usize) -> Option<usize> {
        let (object, word) = (self.allocation_top.get(), size_of::<u64>());
        if object + size > self.allocation_end.get() {
            return None;
        }
        self.allocation_top.set(object + size);
        // Two words at a time, the first of which may be the header. Volatile, so that this stays a loop: a call of
        // `memset` would cost the interpreter its registers.
        let mut pair = object + (size & word);
        while pair < object + size {
            // SAFETY: the memory is this thread's.
            unsafe { (pair as *mut [u64; 2]).write_volatile([0; 2]) };
            pair += 2 * word;
        }
        Some(object)
    }

    /// Zeroed memory from beyond the present buffer, if the heap has any without a collection.
    fn allocate_beyond_buffer(&self, size: usize) -> Option<usize> {
        let wanted = self.buffer_size.get();
        if size > wanted / 4 || heap::config().gc_every.is_some() {
            return heap::allocate(size).inspect(|_| self.count_allocation(size));
        }
        let buffer = heap::allocate_buffer(size, wanted)?;
        self.buffer_size.set((wanted * 2).min(LARGEST_BUFFER));
        if buffer.start != self.allocation_end.get() || heap::starts_region(buffer.start) {
            self.retire_buffer();
            self.allocation_top.set(buffer.start);
        }
        self.allocation_end.set(buffer.end);
        self.count_allocation(buffer.len());
        // It is mostly long arrays that do not fit, and those are zeroed faster by a call than by `bump`.
        let object = self.allocation_top.replace(self.allocation_top.get() + size);
        // SAFETY: the memory is this thread's, since the buffer has room for at least `size` bytes.
        unsafe { (object as *mut u8).write_bytes(0, size) };
        Some(object)
    }
}

impl<'s> Thread<'s> {
    /// Allocates a zeroed instance, or throws `OutOfMemoryError`. Panics for an array or a mirror.
    #[inline]
    pub fn allocate(&mut self, shape: &Shape) -> Result<Handle<'s>> {
        assert!(!shape.is_array() && shape.kind != ShapeKind::Mirror);
        let object = self.new_object(shape, shape.size as usize)?;
        Ok(self.publish(object))
    }

    /// Allocates a zeroed array, or throws `NegativeArraySizeException` or `OutOfMemoryError`. `shape` must be that of
    /// an array class.
    #[inline]
    pub fn allocate_array(&mut self, shape: &Shape, length: i32) -> Result<Handle<'s>> {
        assert!(shape.is_array());
        if !(0..=MAX_ARRAY_LENGTH).contains(&length) {
            return Err(self.refuse_length(length));
        }
        let size = shape.array_size(length as u32);
        if size > LONGEST_ZEROING {
            self.zero_ahead(size);
        }
        let array = self.new_object(shape, size)?;
        // SAFETY: the memory is this thread's, and has room for an array's length.
        unsafe { ((array + header::ARRAY_LENGTH as usize) as *mut i32).write(length) };
        Ok(self.publish(array))
    }

    /// Zeroes the memory for a huge array piece by piece, and stops for safepoints in between.
    #[cold]
    fn zero_ahead(&mut self, size: usize) {
        if !heap::has_allowance() {
            self.collect_to(heap::Depth::Young, Cause::AllocationFailure);
        }
        while heap::zero_ahead(size) {
            self.safe_region(|| ());
        }
    }

    #[cold]
    fn refuse_length(&mut self, length: i32) -> Thrown {
        if length < 0 {
            self.throw(Exception::NegativeArraySizeException, length.to_string())
        } else {
            self.throw_out_of_memory("Requested array size exceeds VM limit")
        }
    }

    /// A zeroed mirror of `size` bytes in the old generation, with its size and count of static references filled in.
    pub fn allocate_mirror(&mut self, shape: &Shape, size: u32, static_references: u32) -> Result<Handle<'s>> {
        let size = heap::aligned(size as usize) as u32;
        let mirror = self.allocate_or_collect(|_| heap::allocate_mirror(size as usize))?;
        self.state().count_allocation(size as usize);
        // SAFETY: the memory is this thread's, and has room for the fields of a mirror.
        unsafe {
            (mirror as *mut *const Shape).write(shape);
            ((mirror + Shape::MIRROR_SIZE.0 as usize) as *mut u32).write(size);
            ((mirror + Shape::MIRROR_STATIC_REFERENCES.0 as usize) as *mut u32).write(static_references);
        }
        Ok(self.publish(mirror))
    }

    /// A shallow copy of an instance or array, unlocked and without an identity hash.
    pub fn duplicate(&mut self, object: Handle) -> Result<Handle<'s>> {
        let (shape, size) = (self.shape_of(object), self.get(object).size());
        let copy = self.new_object(shape, size)?;
        // SAFETY: the copy has just been made to fit, and `Object.clone` refuses a `Reference`.
        unsafe { self.get(object).clone_to(copy) };
        Ok(self.publish(copy))
    }

    /// A new instance, zeroed or a copy of `original`, if the allocation buffer has room for it. It never collects.
    #[inline]
    pub fn instance_in_buffer(&self, shape: &Shape, original: Option<Ref<'_>>) -> Option<Ref<'_>> {
        assert!(shape.kind == heap::ShapeKind::Instance && original.is_none_or(|it| std::ptr::eq(it.shape(), shape)));
        let address = self.state().bump(shape.size as usize)?;
        // SAFETY: the memory is this thread's, and has the size of the original.
        unsafe {
            (address as *mut *const Shape).write(shape);
            original.inspect(|original| original.clone_to(address));
            // A thread that gets the object through a race must still see its header.
            fence(Release);
            Ref::from_address(address)
        }
    }

    /// The address of `size` young bytes, zero but for the header.
    #[inline(always)]
    fn new_object(&mut self, shape: &Shape, size: usize) -> Result<usize> {
        let address = match self.state().bump(size) {
            Some(address) => address,
            None => {
                let address = self.allocate_or_collect(|state| state.allocate_beyond_buffer(size))?;
                self.announce_allocation(shape, address, size)
            }
        };
        // SAFETY: the memory is this thread's.
        unsafe { (address as *mut *const Shape).write(shape) };
        Ok(address)
    }

    /// Tells the listeners of an object that did not fit the buffer, and passes its address on.
    #[inline(never)]
    fn announce_allocation(&self, shape: &Shape, address: usize, size: usize) -> usize {
        for listener in ALLOCATED_SLOWLY.listeners() {
            let is_in_buffer = self.state().allocation_top.get() == address + size;
            let buffer_size = is_in_buffer.then(|| self.state().allocation_end.get() - address);
            listener(self, &SlowAllocation { shape, size, buffer_size });
        }
        address
    }

    #[inline(always)]
    fn publish(&self, address: usize) -> Handle<'s> {
        // A thread that gets the object through a race must still see its header.
        fence(Release);
        // SAFETY: callers pass an object that they have just made.
        self.root(unsafe { Ref::from_address(address) }.expect("no object lies at address zero"))
    }

    /// Like [`Thread::allocate`], or with a `length` like [`Thread::allocate_array`], but None where those would throw.
    pub fn try_allocate(&mut self, shape: &Shape, length: Option<i32>) -> Option<Handle<'s>> {
        assert!(shape.is_array() == length.is_some());
        length.is_none_or(|length| (0..=MAX_ARRAY_LENGTH).contains(&length)).then_some(())?;
        let size = length.map_or(shape.size as usize, |length| shape.array_size(length as u32));
        let object = self.state().bump(size).or_else(|| {
            let address = self.find_room(|state| state.allocate_beyond_buffer(size))?;
            Some(self.announce_allocation(shape, address, size))
        })?;
        // SAFETY: the memory is this thread's, and an array has room for its length.
        unsafe {
            (object as *mut *const Shape).write(shape);
            length.inspect(|&length| ((object + header::ARRAY_LENGTH as usize) as *mut i32).write(length));
        }
        Some(self.publish(object))
    }

    #[inline(never)]
    fn allocate_or_collect(&mut self, attempt: impl Fn(&ThreadState) -> Option<usize>) -> Result<usize> {
        self.find_room(attempt).ok_or_else(|| {
            heap::concede_exhaustion();
            self.throw_out_of_memory("Java heap space")
        })
    }

    fn find_room(&mut self, attempt: impl Fn(&ThreadState) -> Option<usize>) -> Option<usize> {
        let state = self.state();
        if heap::is_cycle_behind() {
            self.assist_cycle();
        }
        if let Some(depth) = heap::stress_collection_due() {
            self.collect_to(depth, Cause::Stress);
        }
        attempt(state).or_else(|| self.collect_for(|| attempt(state)))
    }

    /// Throws `OutOfMemoryError`, unless a listener ends the process.
    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        super::events::OUT_OF_MEMORY.listeners().for_each(|listener| listener(self, message));
        self.throw(Exception::OutOfMemoryError, message)
    }

    /// Exactly how many bytes this thread has allocated.
    pub fn allocated_bytes(&self) -> u64 {
        self.state().allocated_bytes()
    }

    /// The object's identity hash, which is assigned on first use and is never zero.
    #[inline]
    pub fn identity_hash(&self, object: Ref<'_>) -> i32 {
        match object.hash() {
            0 => self.assign_hash(object),
            hash => hash as i32,
        }
    }

    /// Makes this thread's identity hashes from here on independent of how many it has assigned so far.
    pub fn restart_hashes(&self) {
        self.state().hash_seed.set(0x2545_f491);
    }

    /// Runs `body` with a separate sequence of identity hashes, so that it does not change the ones that this thread
    /// assigns next.
    pub fn with_spare_hashes<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        static ROUNDS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
        let own = self.state().hash_seed.replace(ROUNDS.fetch_add(1, Relaxed).wrapping_mul(0x85eb_ca6b) | 1);
        let result = body(self);
        self.state().hash_seed.set(own);
        result
    }

    fn assign_hash(&self, object: Ref<'_>) -> i32 {
        // Marsaglia's xorshift, which never yields zero.
        let mut seed = self.state().hash_seed.get();
        seed ^= seed << 13;
        seed ^= seed >> 17;
        seed ^= seed << 5;
        self.state().hash_seed.set(seed);
        object.assign_hash((seed >> 1).max(1)) as i32
    }
}
