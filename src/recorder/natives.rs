//! The native methods of `jdk.jfr.internal.JVM`. Before JDK 22 most have a receiver, which none of them needs.

use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;

use super::schema::{self, Settings};
use super::sources::{self, allocations, machine, periodic, samples};
use super::{buffers, classes, clock, event_classes, java_writer, log, method_tracing, output};
use super::{service, storage, threads, traces};
use crate::class::{self, Class, string};
use crate::diagnostics::events::LOGS_CONFIGURED;
use crate::diagnostics::recordings;
use crate::jni::{Unused, VmNative};
use crate::release::Feature;
use crate::thread::{Exception, Handle, Result, Thread};
use crate::{jdk, locale};

/// Like `vm_natives!`, for methods that are static only in some releases.
macro_rules! natives {
    ($($name:literal $($descriptor:literal)? => $function:expr,)*) => {
        &[$(
            VmNative::static_or_not("jdk/jfr/internal/JVM", $name, concat!("" $(, $descriptor)?), $function)
                .only_in(Feature::FlightRecorder.releases()),
        )*]
    };
}

pub const NATIVES: &[VmNative] = natives! {
    // The recorder's life.
    "registerNatives" => |_: &mut Thread| begin_use(),
    "isAvailable" => |_: &mut Thread| !recordings::is_forbidden(),
    "createJFR" => create,
    "destroyJFR" => |_: &mut Thread| IS_CREATED.swap(false, Relaxed),
    "beginRecording" => begin_recording,
    "endRecording" => |thread: &mut Thread| thread.safe_region(output::end_recording),
    "isRecording" => |_: &mut Thread| output::is_recording(),
    "abort" => |thread: &mut Thread, reason: Option<Handle>| output::give_up(text(thread, reason).unwrap_or_default()),
    "uncaughtException" => report_uncaught,

    // Chunks. The repository is the library's business, as the VM writes no recording when it crashes.
    "setOutput" => set_output,
    "flush" => |thread: &mut Thread| thread.safe_region(output::flush),
    "markChunkFinal" => |thread: &mut Thread| thread.safe_region(output::mark_last_chunk),
    "shouldRotateDisk" => |_: &mut Thread| output::is_chunk_full(),
    "getChunkStartNanos" => |_: &mut Thread| output::chunk_start(),
    "storeMetadataDescriptor" => store_metadata,
    "emitDataLoss" => |_: &mut Thread, bytes: i64| output::record_loss(bytes as usize),
    "setRepositoryLocation" => |_: &mut Thread, _: Unused| (),
    "setDumpPath" => |thread: &mut Thread, path: Option<Handle>| *DUMP_PATH.lock() = text(thread, path),
    "getDumpPath" => dump_path,

    // Options.
    "setFileNotification" => |_: &mut Thread, size: i64| output::set_chunk_limit(size),
    "setMemorySize" => |_: &mut Thread, size: i64| storage::resize(|sizes| sizes.memory = size as usize),
    "setGlobalBufferSize" => set_batch_size,
    "setGlobalBufferCount" => set_batch_count,
    "setThreadBufferSize" => |_: &mut Thread, size: i64| buffers::set_size(size),
    "setStackDepth" => |_: &mut Thread, depth: i32| traces::set_depth(depth),
    "setSampleThreads" => |_: &mut Thread, is_allowed: bool| samples::allow(is_allowed),

    // The settings of the VM's events. The cutoff and the level concern only events that rjvm lacks.
    "setEnabled" => |thread: &mut Thread, id: i64, is_enabled: bool| sources::set_enabled(thread, id, is_enabled),
    "setThreshold" => |_: &mut Thread, id: i64, ticks: i64| change(id, |it| it.threshold.store(ticks, Relaxed)),
    "setStackTraceEnabled" =>
        |_: &mut Thread, id: i64, is_on: bool| _ = change(id, |it| it.wants_stack_trace.store(is_on, Relaxed)),
    "setThrottle" => |_: &mut Thread, id: i64, count: i64, millis: i64| allocations::set_throttle(id, count, millis),
    "setCutoff" => |_: &mut Thread, _: Unused, _: Unused| false,
    "setMiscellaneous" => |_: &mut Thread, _: Unused, _: Unused| (),
    "setMethodSamplingPeriod" => |_: &mut Thread, id: i64, millis: i64| samples::set_period(id, millis),
    "setMethodSamplingInterval" => |_: &mut Thread, id: i64, millis: i64| samples::set_period(id, millis),
    "setCPURate" => |_: &mut Thread, rate: f64| samples::set_processor_rate(rate),
    "setCPUPeriod" => |_: &mut Thread, nanos: i64| samples::set_processor_period(nanos),
    "emitEvent" => periodic::emit,
    "emitOldObjectSamples" => refuse_paths_to_roots,
    "exclude" => |thread: &mut Thread, target: Handle| threads::set_excluded(thread.get(target), true),
    "include" => |thread: &mut Thread, target: Handle| threads::set_excluded(thread.get(target), false),
    "isExcluded" "(Ljava/lang/Thread;)Z" => |thread: &mut Thread, it: Handle| threads::is_excluded(thread.get(it)),

    // Event classes. Each is instrumented when the library asks, and never as it is loaded.
    "getTypeId" "(Ljava/lang/Class;)J" => |_: &mut Thread, class: &Class| classes::id_of(class) as i64,
    "getTypeId" "(Ljava/lang/String;)J" => type_id,
    "getAllEventClasses" => event_classes::all,
    "getUnloadedEventClassCount" => |_: &mut Thread| classes::unloaded_event_classes() as i64,
    "getHandler" => event_classes::settings,
    "setHandler" => event_classes::set_settings,
    "getConfiguration" => event_classes::settings,
    "setConfiguration" => event_classes::set_settings,
    "isExcluded" "(Ljava/lang/Class;)Z" => event_classes::is_excluded,
    "isInstrumented" => |_: &mut Thread, _: Unused| false,
    "setForceInstrumentation" => |_: &mut Thread, _: Unused| (),
    "getAllowedToDoEventRetransforms" => |_: &mut Thread| true,
    "retransformClasses" => event_classes::instrument,
    "setMethodTraceFilters" => method_tracing::set_filters,
    "drainStaleMethodTracerIds" => method_tracing::take_unloaded,

    // Writing their events. No event refers to a string by its number, so none is added.
    "getEventWriter" => java_writer::current,
    "newEventWriter" => java_writer::create,
    "flush" => java_writer::flush,
    "commit" => java_writer::commit,
    "addStringConstant" => |_: &mut Thread, _: Unused, _: Unused| false,
    "getClassId" => |thread: &mut Thread, class: &Class| java_writer::refer_to(Some(classes::class(thread, class))),
    "getThreadId" => |thread: &mut Thread, it: Handle| java_writer::refer_to(Some(threads::of(thread, thread.get(it)))),
    "getStackTraceId" => |thread: &mut Thread, skipped: i32| stack_trace_id(thread, skipped, -1),
    "getStackTraceId" => stack_trace_id,
    "registerStackFilter" => add_stack_filter,
    "unregisterStackFilter" => |_: &mut Thread, id: i64| traces::remove_filter(id),

    // Clocks, the process and the log.
    "counterTime" => |_: &mut Thread| clock::ticks(),
    "nanosNow" => |_: &mut Thread| clock::wall_time(),
    "getTicksFrequency" => |_: &mut Thread| clock::TICKS_PER_SECOND,
    "getTimeConversionFactor" => |_: &mut Thread| clock::TICKS_PER_SECOND as f64 / 1e9,
    "getPid" => process_id,
    "isProduct" => |_: &mut Thread| true,
    "isContainerized" => |_: &mut Thread| jdk::is_containerized(),
    "hostTotalMemory" => |_: &mut Thread| machine::memory_figure("MemTotal").unwrap_or(-1),
    "hostTotalSwapMemory" => |_: &mut Thread| machine::memory_figure("SwapTotal").unwrap_or(-1),
    "subscribeLogLevel" => log::add_tag,
    "log" => log::message,
    "logEvent" => log::event,
};

static IS_CREATED: AtomicBool = AtomicBool::new(false);
static DUMP_PATH: Mutex<Option<String>> = Mutex::new(None);
static BATCH_COUNT: AtomicUsize = AtomicUsize::new(20);

fn text(thread: &Thread, text: Option<Handle>) -> Option<String> {
    thread.get_nullable(text).map(string::to_string)
}

fn begin_use() {
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        java_writer::subscribe();
        threads::subscribe();
        LOGS_CONFIGURED.subscribe(log::update_levels);
    });
    event_classes::note_use_of_recorder();
}

fn create(thread: &mut Thread, simulates_failure: bool) -> Result<bool> {
    static HAS_THREAD: AtomicBool = AtomicBool::new(false);
    if simulates_failure || recordings::is_forbidden() {
        return Err(thread.throw(Exception::IllegalStateException, "Unable to start Flight Recorder"));
    }
    recordings::apply_options(thread)?;
    if !HAS_THREAD.swap(true, Relaxed) {
        service::start(thread).inspect_err(|_| HAS_THREAD.store(false, Relaxed))?;
    }
    event_classes::register_remaining(thread);
    IS_CREATED.store(true, Relaxed);
    Ok(true)
}

fn begin_recording(thread: &mut Thread) {
    sources::begin_recording(thread);
    thread.safe_region(output::begin_recording);
}

fn report_uncaught(thread: &mut Thread, _thrower: Unused, exception: Handle) {
    let message = thread.get(exception).get_ref(class::offsets().throwable_message).map(string::to_string);
    let class = Class::of(thread.get(exception));
    super::warn(format_args!("{class} while writing the recordings at exit: {}", message.unwrap_or_default()));
}

fn set_output(thread: &mut Thread, path: Option<Handle>) {
    let path = text(thread, path).map(|path| locale::path(&path));
    thread.safe_region(|| output::switch_to(path));
}

fn store_metadata(thread: &mut Thread, bytes: Handle) {
    let bytes = thread.get(bytes).elements().to_vec();
    thread.safe_region(|| output::set_metadata(bytes));
}

/// The empty path stands for the current folder.
fn dump_path<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    let path = DUMP_PATH.lock().clone();
    string::new(thread, &path.unwrap_or_default())
}

fn set_batch_size(_: &mut Thread, size: i64) {
    let batch = size as usize;
    storage::resize(|sizes| *sizes = storage::Sizes { batch, memory: batch.saturating_mul(BATCH_COUNT.load(Relaxed)) });
}

fn set_batch_count(_: &mut Thread, count: i64) {
    BATCH_COUNT.store(count as usize, Relaxed);
    storage::resize(|sizes| sizes.memory = sizes.batch.saturating_mul(count as usize));
}

/// Changes the settings of one of the VM's types. False if the number is not of one.
fn change(id: i64, change: impl FnOnce(&Settings)) -> bool {
    schema::get().with_id(id).map(|it| change(&it.settings)).is_some()
}

/// The usual settings ask for samples of old objects, so only a request for their paths is worth a warning.
fn refuse_paths_to_roots(_: &mut Thread, cutoff: i64, _: Unused, _: Unused) {
    if cutoff > 0 {
        super::warn(format_args!("path-to-gc-roots is ignored: rjvm does not sample old objects"));
    }
}

fn type_id(thread: &mut Thread, name: Handle) -> i64 {
    schema::required(&string::to_string(thread.get(name))).id as i64
}

fn stack_trace_id(thread: &mut Thread, skipped: i32, filter_id: i64) -> i64 {
    java_writer::refer_to(traces::capture_filtered(thread, skipped.max(0) as usize, filter_id))
}

fn add_stack_filter(thread: &mut Thread, class_names: Handle, method_names: Handle) -> i64 {
    let [class_names, method_names] = [class_names, method_names].map(|names| thread.get(names));
    let entries = (0..class_names.length().min(method_names.length()) as usize).filter_map(|index| {
        Some((string::to_mutf8(class_names.element(index)?), method_names.element(index).map(string::to_mutf8)))
    });
    traces::add_filter(entries.collect())
}

fn process_id<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    string::new(thread, &std::process::id().to_string())
}
