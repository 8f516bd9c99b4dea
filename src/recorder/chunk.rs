//! A chunk: a file that can be read by itself. A recording is its chunks, one after the other.
//!
//! A header is followed by entries, each with its size and the number of its type. Besides events there is *metadata*,
//! which describes the types, and there are *checkpoints*, which hold constants and are linked from the newest back.
//! The header says how far the file is valid, and where the newest of both are. Readers follow a growing chunk by its
//! header, so that is changed last, between two writes of its state.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::clock::{self, Moment};
use super::constants::{Constant, Key};
use super::encoding::Encoder;
use super::schema;

const HEADER_SIZE: usize = 68;
const STATE_POSITION: usize = 64;
/// The states of a header. Any other counts the changes to a chunk that is still growing.
const FINISHED: u8 = 0;
const CHANGING: u8 = 255;

const METADATA_TYPE: u64 = 0;
const CHECKPOINT_TYPE: u64 = 1;
/// The flags of a checkpoint: streams are to deliver what came before it, and it holds a copy of the header.
const ENDS_SEGMENT: u8 = 1;
const HOLDS_HEADER: u8 = 2;
/// The flags of a chunk: its integers are compressed, and no chunk will follow in its repository.
const COMPRESSED: u16 = 1;
const LAST: u16 = 2;

/// The description of all types, which the class library makes.
pub struct Metadata {
    /// It changes with the bytes.
    pub id: u64,
    pub bytes: Vec<u8>,
}

/// What the header says of the entries. A position of zero stands for none.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: u64,
    checkpoint: u64,
    metadata: u64,
    metadata_id: Option<u64>,
}

pub struct Chunk {
    file: File,
    pub path: PathBuf,
    start: Moment,
    extent: Extent,
    /// The last two extents that had all the constants of their events, the later one first.
    sound: [Option<Extent>; 2],
    state: u8,
    constants: HashSet<Key>,
    pub is_last: bool,
    /// Whether a write has failed. Then it can only be salvaged.
    pub has_failed: bool,
}

impl Chunk {
    pub fn create(path: &Path, start: Moment) -> io::Result<Chunk> {
        let chunk = Chunk {
            file: File::create(path)?,
            path: path.into(),
            start,
            extent: Extent { size: HEADER_SIZE as u64, ..Extent::default() },
            sound: [None; 2],
            state: 1,
            constants: HashSet::new(),
            is_last: false,
            has_failed: false,
        };
        match chunk.file.write_all_at(&chunk.header(chunk.extent, 0, chunk.state), 0) {
            Ok(()) => Ok(chunk),
            Err(error) => chunk.file.set_len(0).and(Err(error)),
        }
    }

    pub fn size(&self) -> u64 {
        self.extent.size
    }

    fn header(&self, extent: Extent, duration: i64, state: u8) -> Vec<u8> {
        let (major, minor, flags) = (2u16, 1u16, if self.is_last { COMPRESSED | LAST } else { COMPRESSED });
        let mut header = [&b"FLR\0"[..], &major.to_be_bytes(), &minor.to_be_bytes()].concat();
        header.extend([extent.size, extent.checkpoint, extent.metadata].into_iter().flat_map(u64::to_be_bytes));
        let times = [self.start.wall_time, duration, self.start.ticks, clock::TICKS_PER_SECOND];
        header.extend(times.into_iter().flat_map(i64::to_be_bytes));
        header.extend([state, 0]);
        header.extend(flags.to_be_bytes());
        header
    }

    fn write_header(&self, extent: Extent, duration: i64, state: u8) -> io::Result<()> {
        self.file.write_all_at(&[CHANGING], STATE_POSITION as u64)?;
        self.file.write_all_at(&self.header(extent, duration, CHANGING), 0)?;
        self.file.write_all_at(&[state], STATE_POSITION as u64)
    }

    /// Returns the position of the bytes.
    fn write(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let position = self.extent.size;
        self.file.write_all_at(bytes, position)?;
        self.extent.size += bytes.len() as u64;
        Ok(position)
    }

    /// The start of an entry of the format's own, which has a time and no duration.
    fn begin_entry(type_id: u64, ticks: i64) -> Encoder {
        let mut entry = Encoder::default();
        [type_id, ticks as u64, 0].into_iter().for_each(|value| entry.integer(value));
        entry
    }

    /// The start of a checkpoint that is to be written next.
    fn begin_checkpoint(&self, ticks: i64, flags: u8, pool_count: usize) -> Encoder {
        let mut entry = Chunk::begin_entry(CHECKPOINT_TYPE, ticks);
        let Extent { size, checkpoint: previous, .. } = self.extent;
        entry.integer(if previous == 0 { 0 } else { previous.wrapping_sub(size) });
        entry.bytes.push(flags);
        entry.integer(pool_count as u64);
        entry
    }

    fn append_metadata(&mut self, metadata: &Metadata) -> io::Result<()> {
        if self.extent.metadata_id != Some(metadata.id) {
            let mut entry = Chunk::begin_entry(METADATA_TYPE, clock::ticks());
            entry.integer(metadata.id);
            entry.bytes.extend_from_slice(&metadata.bytes);
            entry.prefix_size();
            self.extent.metadata = self.write(&entry.bytes)?;
            self.extent.metadata_id = Some(metadata.id);
        }
        Ok(())
    }

    /// Appends events, with whatever the chunk lacks of the metadata and the constants. Readers do not see them yet.
    pub fn append<'c>(
        &mut self,
        metadata: &Metadata,
        events: &[u8],
        constants: impl Iterator<Item = &'c Constant>,
    ) -> io::Result<()> {
        let ticks = clock::ticks();
        self.append_metadata(metadata)?;
        self.write(events)?;

        let (mut pools, mut pending) = (BTreeMap::<u64, Vec<&Constant>>::new(), Vec::from_iter(constants));
        while let Some(constant) = pending.pop() {
            if self.constants.insert(constant.key()) {
                pools.entry(constant.key().0).or_default().push(constant);
                pending.extend(constant.parts());
            }
        }
        if !pools.is_empty() || self.extent.checkpoint == 0 {
            let mut entry = self.begin_checkpoint(ticks, 0, pools.len());
            for (type_id, pool) in pools {
                entry.integer(type_id);
                entry.integer(pool.len() as u64);
                for constant in pool {
                    entry.integer(constant.id());
                    entry.bytes.extend_from_slice(constant.bytes());
                }
            }
            entry.prefix_size();
            self.extent.checkpoint = self.write(&entry.bytes)?;
        }
        if self.sound[0].is_none_or(|last| last.size < self.extent.size) {
            self.sound = [Some(self.extent), self.sound[0]];
        }
        Ok(())
    }

    /// Lets readers see all that has been appended, which reaches up to these ticks.
    pub fn publish(&mut self, ticks: i64) -> io::Result<()> {
        self.state = self.state % (CHANGING - 1) + 1;
        self.conclude(ticks, ticks - self.start.ticks, ENDS_SEGMENT | HOLDS_HEADER)
    }

    pub fn finish(&mut self, end: Moment) -> io::Result<()> {
        self.state = FINISHED;
        self.conclude(end.ticks, end.wall_time - self.start.wall_time, HOLDS_HEADER)
    }

    /// Writes a new header. A reader on another machine gets the chunk as a stream, so a copy is appended for it.
    fn conclude(&mut self, ticks: i64, duration: i64, flags: u8) -> io::Result<()> {
        let mut entry = self.begin_checkpoint(ticks, flags, 1);
        let (pool, count, key) = (schema::required("jdk.types.ChunkHeader").id, 1, 1);
        [pool, count, key, HEADER_SIZE as u64].into_iter().for_each(|value| entry.integer(value));
        // The copy counts the entry that it is in, so it is filled in once the size of that is known.
        entry.bytes.extend([0; HEADER_SIZE]);
        entry.prefix_size();
        let size = entry.bytes.len();
        let extent = Extent { size: self.extent.size + size as u64, checkpoint: self.extent.size, ..self.extent };
        entry.bytes[size - HEADER_SIZE..].copy_from_slice(&self.header(extent, duration, self.state));
        self.extent.checkpoint = self.write(&entry.bytes)?;
        self.sound = [Some(extent), None];
        self.write_header(extent, duration, self.state)
    }

    /// After a failed write: cuts the file back to what is sound, and finishes it. Types may have been added since the
    /// metadata was written, and the last events give way if there is no room for describing them. A chunk without
    /// anything sound is left empty, which does no harm to a recording.
    pub fn salvage(&mut self, metadata: &Metadata, end: Moment) -> io::Result<()> {
        if self.sound[0].is_none() {
            return self.file.set_len(0);
        }
        for extent in self.sound.into_iter().flatten() {
            self.extent = extent;
            self.file.set_len(extent.size)?;
            if self.append_metadata(metadata).is_ok() {
                break;
            }
        }
        self.file.set_len(self.extent.size)?;
        self.write_header(self.extent, end.wall_time - self.start.wall_time, FINISHED)
    }
}
