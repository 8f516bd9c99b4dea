//! The natives of `java.util.zip.Inflater`, from JDK 11 on. Every class in a jar passes through them, and `zlib-rs` takes
//! half the time of the zlib behind `libzip`. `Deflater` stays with `libzip`, because libraries differ in the bytes that
//! they compress to.
//!
//! An `Inflater` calls them under its lock, with ranges that it has checked, and not after `end`.

use parking_lot::Mutex;
use zlib_rs::{Inflate, InflateError, InflateFlush, Status};

use super::fields::java_fields;
use super::objects;
use crate::class::string;
use crate::jni::{VmNative, vm_natives};
use crate::thread::{Exception, Handle, Result, Thread};

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/util/zip/Inflater" {
        "init" in since(11) => begin,
        "setDictionary" in since(11) => set_dictionary_from_array,
        "setDictionaryBuffer" in since(11) => set_dictionary_from_memory,
        "inflateBytesBytes" in since(11) => array_to_array,
        "inflateBytesBuffer" in since(11) => array_to_memory,
        "inflateBufferBytes" in since(11) => memory_to_array,
        "inflateBufferBuffer" in since(11) => memory_to_memory,
        "getAdler" in since(11) => checksum,
        "reset" in since(11) => reset,
        "end" in since(11) => end,
    }
};

java_fields!("java/util/zip/Inflater" { INPUT_CONSUMED = "inputConsumed", OUTPUT_CONSUMED = "outputConsumed" });

/// The most bytes that are read or written between two safepoint polls.
const STEP: usize = 16 << 10;
const WINDOW_BITS: u8 = 15;

/// Decoders that no stream is using. Each has some 50 KB, and a program may have thousands of idle `Inflater`s.
static SPARE: Mutex<Vec<Decoder>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 4;

struct Decoder {
    inflate: Inflate,
    /// The decoder may write beyond what it produces, which the program's array must not show.
    scratch: Vec<u8>,
}

struct Stream {
    /// Present from the first use to the end of the data.
    decoder: Option<Decoder>,
    has_header: bool,
    /// The Adler-32 of the output so far. Without a header it stays zero.
    checksum: u32,
    /// The Adler-32 of the dictionary for which the last call has asked.
    wanted_dictionary: Option<u32>,
    /// How the data has ended, or what is wrong with it. Every further call reports that again.
    end: Option<std::result::Result<(), &'static str>>,
}

impl Stream {
    fn new(has_header: bool) -> Stream {
        Stream { decoder: None, has_header, checksum: has_header.into(), wanted_dictionary: None, end: None }
    }

    fn decoder(&mut self) -> &mut Decoder {
        self.decoder.get_or_insert_with(|| {
            let spare = SPARE.lock().pop();
            let new = || Decoder { inflate: Inflate::new(self.has_header, WINDOW_BITS), scratch: Vec::new() };
            let mut decoder = spare.unwrap_or_else(new);
            decoder.inflate.reset(self.has_header);
            decoder
        })
    }

    fn release_decoder(&mut self) {
        if let Some(decoder) = self.decoder.take() {
            let mut spare = SPARE.lock();
            if spare.len() < MOST_SPARE {
                spare.push(decoder);
            }
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.release_decoder();
    }
}

/// Part of a `byte[]` or of a direct buffer.
#[derive(Clone, Copy)]
enum Bytes<'s> {
    Array { array: Handle<'s>, start: usize, length: usize },
    Memory { start: *mut u8, length: usize },
}

impl<'s> Bytes<'s> {
    fn array(array: Handle<'s>, start: i32, length: i32) -> Self {
        Bytes::Array { array, start: start as usize, length: length as usize }
    }

    fn memory(start: *mut u8, length: i32) -> Self {
        Bytes::Memory { start, length: length as usize }
    }

    fn len(self) -> usize {
        let (Bytes::Array { length, .. } | Bytes::Memory { length, .. }) = self;
        length
    }

    fn read<'t>(self, thread: &'t Thread) -> &'t [u8] {
        match self {
            Bytes::Array { array, start, length } => &thread.get(array).elements()[start..][..length],
            Bytes::Memory { length: 0, .. } => &[],
            // SAFETY: the `Inflater` keeps the buffer's memory from being freed until the native returns.
            Bytes::Memory { start, length } => unsafe { std::slice::from_raw_parts(start, length) },
        }
    }

    fn write(self, thread: &Thread, at: usize, bytes: &[u8]) {
        assert!(at + bytes.len() <= self.len());
        match self {
            Bytes::Array { array, start, .. } => thread.get(array).set_elements(start + at, bytes),
            // SAFETY: as in `read`, and the range has just been checked.
            Bytes::Memory { start, .. } => unsafe { start.add(at).copy_from(bytes.as_ptr(), bytes.len()) },
        }
    }
}

fn with_stream<T>(stream: *mut Stream, action: impl FnOnce(&mut Stream) -> T) -> T {
    // SAFETY: the address came from `begin`, and the caller holds the lock under which alone it is used or freed.
    action(unsafe { &mut *stream })
}

fn begin(_: &mut Thread, is_raw: bool) -> *mut Stream {
    Box::into_raw(Box::new(Stream::new(!is_raw)))
}

fn reset(_: &mut Thread, stream: *mut Stream) {
    with_stream(stream, |stream| *stream = Stream::new(stream.has_header));
}

fn end(_: &mut Thread, stream: *mut Stream) {
    // SAFETY: the address came from `begin`, and the `Inflater` has forgotten it.
    drop(unsafe { Box::from_raw(stream) });
}

fn checksum(_: &mut Thread, stream: *mut Stream) -> u32 {
    with_stream(stream, |stream| stream.wanted_dictionary.unwrap_or(stream.checksum))
}

fn set_dictionary(thread: &mut Thread, stream: *mut Stream, dictionary: Bytes) -> Result<()> {
    with_stream(stream, |stream| {
        let is_accepted = match stream.end {
            None => stream.decoder().inflate.set_dictionary(dictionary.read(thread)).is_ok(),
            // Raw data takes a dictionary at any time.
            Some(_) => !stream.has_header,
        };
        match stream.end {
            _ if is_accepted => Ok(()),
            Some(Err(fault)) => Err(thread.throw(Exception::IllegalArgumentException, fault)),
            _ => Err(thread.throw_bare(Exception::IllegalArgumentException)),
        }
    })
}

fn set_dictionary_from_array(
    thread: &mut Thread,
    stream: *mut Stream,
    array: Handle,
    start: i32,
    length: i32,
) -> Result<()> {
    set_dictionary(thread, stream, Bytes::array(array, start, length))
}

fn set_dictionary_from_memory(thread: &mut Thread, stream: *mut Stream, start: *mut u8, length: i32) -> Result<()> {
    set_dictionary(thread, stream, Bytes::memory(start, length))
}

/// How far a call has come.
#[derive(Default)]
struct Progress {
    read: usize,
    written: usize,
}

impl Stream {
    /// Decodes at most a [`STEP`], and tells whether only that limit has stopped it.
    fn step(&mut self, thread: &Thread, input: Bytes, output: Bytes, progress: &mut Progress) -> bool {
        let rest = &input.read(thread)[progress.read..];
        let (offered, room) = (rest.len().min(STEP), (output.len() - progress.written).min(STEP));
        let Decoder { inflate, scratch } = self.decoder();
        scratch.resize(scratch.len().max(room), 0);
        let before = (inflate.total_in(), inflate.total_out());
        let outcome = inflate.decompress(&rest[..offered], &mut scratch[..room], InflateFlush::SyncFlush);
        let (read, written) = ((inflate.total_in() - before.0) as usize, (inflate.total_out() - before.1) as usize);
        output.write(thread, progress.written, &scratch[..written]);
        let message = inflate.error_message();
        if let Some(decoder) = self.decoder.as_ref().filter(|_| self.has_header) {
            self.checksum = zlib_rs::adler32::adler32(self.checksum, &decoder.scratch[..written]);
        }
        progress.read += read;
        progress.written += written;
        match outcome {
            Ok(Status::Ok | Status::BufError) => {
                let has_more_input = read == offered && progress.read < input.len();
                return has_more_input || written == room && progress.written < output.len();
            }
            Err(InflateError::NeedDict { dict_id }) => self.wanted_dictionary = Some(dict_id),
            Ok(Status::StreamEnd) => self.end = Some(Ok(())),
            Err(error) => self.end = Some(Err(message.unwrap_or(error.as_str()))),
        }
        if self.end.is_some() {
            self.release_decoder();
        }
        false
    }
}

/// The result packs the bytes read and written, in 31 bits each, then whether the stream has ended or needs a dictionary.
fn inflate(thread: &mut Thread, inflater: Handle, stream: *mut Stream, input: Bytes, output: Bytes) -> Result<i64> {
    with_stream(stream, |stream| {
        let mut progress = Progress::default();
        stream.wanted_dictionary = None;
        while stream.end.is_none() && stream.step(thread, input, output, &mut progress) {
            thread.poll();
        }
        let Progress { read, written } = progress;
        let Some(Err(fault)) = stream.end else {
            let flags = i64::from(stream.end.is_some()) | i64::from(stream.wanted_dictionary.is_some()) << 1;
            return Ok(read as i64 | (written as i64) << 31 | flags << 62);
        };
        INPUT_CONSUMED.set(thread.get(inflater), read as i32);
        OUTPUT_CONSUMED.set(thread.get(inflater), written as i32);
        let message = string::new(thread, fault)?;
        let class = "java/util/zip/DataFormatException";
        let exception = objects::construct(thread, class, "(Ljava/lang/String;)V", &[message.into()])?;
        Err(thread.throw_object(thread.get(exception)))
    })
}

/// Declares the native for one kind of input and one of output.
macro_rules! inflating {
    ($($name:ident($from:ident($($source:ident: $source_type:ty),*), $to:ident($($target:ident: $target_type:ty),*));)*) => {$(
        #[allow(clippy::too_many_arguments, reason = "the JDK declares them")]
        fn $name(
            thread: &mut Thread,
            inflater: Handle,
            stream: *mut Stream,
            $($source: $source_type,)*
            $($target: $target_type,)*
        ) -> Result<i64> {
            inflate(thread, inflater, stream, Bytes::$from($($source),*), Bytes::$to($($target),*))
        }
    )*};
}

inflating! {
    array_to_array(array(input: Handle, from: i32, size: i32), array(output: Handle, to: i32, room: i32));
    array_to_memory(array(input: Handle, from: i32, size: i32), memory(to: *mut u8, room: i32));
    memory_to_array(memory(from: *mut u8, size: i32), array(output: Handle, to: i32, room: i32));
    memory_to_memory(memory(from: *mut u8, size: i32), memory(to: *mut u8, room: i32));
}
