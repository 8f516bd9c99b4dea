//! Moves the stored events into the current chunk, and begins and ends chunks when the class library says so.
//!
//! The functions that lock the output may wait for the disk, so their callers must be in a safe region.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use parking_lot::Mutex;

use super::chunk::{Chunk, Metadata};
use super::clock::{self, Moment};
use super::encoding::fields;
use super::event::EventType;
use super::storage::{self, Destination};
use super::{buffers, method_tracing, threads, traces};

struct Output {
    chunk: Option<Chunk>,
    /// The file with which the next recording begins. Without one, it begins in memory.
    first_path: Option<PathBuf>,
    metadata: Metadata,
}

static OUTPUT: Mutex<Output> =
    Mutex::new(Output { chunk: None, first_path: None, metadata: Metadata { id: 0, bytes: Vec::new() } });

static IS_RECORDING: AtomicBool = AtomicBool::new(false);
/// When the current chunk began, or the last one ended, in nanoseconds since 1970.
static BOUNDARY: AtomicI64 = AtomicI64::new(0);
static CHUNK_SIZE: AtomicU64 = AtomicU64::new(0);
static CHUNK_LIMIT: AtomicU64 = AtomicU64::new(u64::MAX);

pub fn is_recording() -> bool {
    IS_RECORDING.load(Relaxed)
}

pub fn chunk_start() -> i64 {
    BOUNDARY.load(Relaxed)
}

pub fn set_chunk_limit(size: i64) {
    CHUNK_LIMIT.store(size as u64, Relaxed);
}

pub fn is_chunk_full() -> bool {
    CHUNK_SIZE.load(Relaxed) > CHUNK_LIMIT.load(Relaxed)
}

pub fn set_metadata(bytes: Vec<u8>) {
    let metadata = &mut OUTPUT.lock().metadata;
    if metadata.bytes != bytes {
        *metadata = Metadata { id: metadata.id + 1, bytes };
    }
}

pub fn begin_recording() {
    let mut output = OUTPUT.lock();
    if !IS_RECORDING.swap(true, Relaxed) {
        // What threads wrote as the last recording ended belongs to none.
        buffers::drain_all();
        let path = output.first_path.take();
        output.begin_chunk(path.as_deref(), next_boundary());
    }
}

pub fn end_recording() {
    let mut output = OUTPUT.lock();
    if IS_RECORDING.swap(false, Relaxed) {
        if output.chunk.is_some() {
            output.end_chunk(next_boundary());
        }
        storage::set_destination(Destination::Nowhere);
        traces::clear();
    }
}

/// Ends the current chunk, and begins one in this file or else in memory. What is in memory goes into the next file.
pub fn switch_to(path: Option<PathBuf>) {
    let mut output = OUTPUT.lock();
    if is_recording() {
        let boundary = next_boundary();
        output.end_chunk(boundary);
        output.begin_chunk(path.as_deref(), boundary);
    } else {
        output.first_path = path;
    }
}

/// Tells readers of the repository that no chunk follows the current one.
pub fn mark_last_chunk() {
    OUTPUT.lock().chunk.iter_mut().for_each(|chunk| chunk.is_last = true);
}

/// Writes the events of all threads, and lets streams see them.
pub fn flush() {
    let (mut output, ticks) = (OUTPUT.lock(), clock::ticks());
    buffers::drain_all();
    output.with_chunk(|chunk, metadata| append_stored(chunk, metadata).and_then(|()| chunk.publish(ticks)));
}

pub fn write_stored() {
    OUTPUT.lock().with_chunk(append_stored);
}

/// Says why the recordings on disk cannot go on, and has them ended.
pub fn give_up(reason: impl Display) {
    super::warn(format_args!("{reason}. Flight Recorder ends its recordings, and the program goes on."));
    storage::note_failure();
}

pub fn record_loss(amount: usize) {
    static DATA_LOSS: EventType = EventType::new("jdk.DataLoss");
    static TOTAL: AtomicU64 = AtomicU64::new(0);
    let total = TOTAL.fetch_add(amount as u64, Relaxed) + amount as u64;
    DATA_LOSS.record_for_vm(clock::now(), || fields!["amount" => amount, "total" => total]);
}

/// The present moment. Chunks are ordered by their starts, so it is after the last boundary even if the date has been
/// set back.
fn next_boundary() -> Moment {
    let moment = Moment { wall_time: clock::wall_time().max(chunk_start() + 1), ticks: clock::ticks() };
    BOUNDARY.store(moment.wall_time, Relaxed);
    moment
}

fn append_stored(chunk: &mut Chunk, metadata: &Metadata) -> io::Result<()> {
    if let lost @ 1.. = storage::take_lost_bytes() {
        record_loss(lost);
    }
    let batches = storage::take();
    chunk.append(metadata, &[], method_tracing::constants().iter())?;
    batches.into_iter().try_for_each(|batch| chunk.append(metadata, &batch.events, batch.constants.iter()))
}

impl Output {
    fn begin_chunk(&mut self, path: Option<&Path>, start: Moment) {
        threads::refresh();
        self.chunk = path.and_then(|path| Chunk::create(path, start).inspect_err(|error| fail(path, error)).ok());
        storage::set_destination(if self.chunk.is_some() { Destination::Disk } else { Destination::Memory });
    }

    fn end_chunk(&mut self, end: Moment) {
        buffers::drain_all();
        self.with_chunk(|chunk, metadata| append_stored(chunk, metadata).and_then(|()| chunk.finish(end)));
        if let Some(mut failed) = self.chunk.take().filter(|chunk| chunk.has_failed) {
            // The user has been told of the first failure, and nothing more can be done about a second.
            let _ = failed.salvage(&self.metadata, end);
        }
        CHUNK_SIZE.store(0, Relaxed);
    }

    /// Writes to the current chunk, if there is one that has not failed.
    fn with_chunk(&mut self, write: impl FnOnce(&mut Chunk, &Metadata) -> io::Result<()>) {
        let Some(chunk) = self.chunk.as_mut().filter(|chunk| !chunk.has_failed) else { return };
        if let Err(error) = write(chunk, &self.metadata) {
            chunk.has_failed = true;
            storage::set_destination(Destination::Memory);
            fail(&chunk.path, &error);
        }
        CHUNK_SIZE.store(if chunk.has_failed { 0 } else { chunk.size() }, Relaxed);
    }
}

fn fail(path: &Path, error: &io::Error) {
    give_up(format_args!("cannot write {}: {error}", path.display()));
}
