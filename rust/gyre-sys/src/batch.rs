//! `gyre batch` for a program that has jobs of its own: see `gyre/capi/batch.h`.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::ptr;

use crate::error::owned_text;
use crate::{Device, DeviceOptions, Error, ErrorKind, Result, c_text, catch_panic, check, ffi};

/// A line of JSON, and the folder that its paths are relative to.
#[derive(Clone, Copy)]
pub struct JobLine<'a> {
    pub text: &'a str,
    pub folder: &'a Path,
    answer: Answer,
}

impl JobLine<'_> {
    /// Refuses a file that a fleet's worker may not touch. Call it before opening one in `read`.
    pub fn admit(&self, path: &Path) -> Result<()> {
        self.answer.give(ffi::gyre_answer_admit, path)
    }
}

pub struct JobFiles {
    pub inputs: Vec<PathBuf>,
    /// The proof comes first.
    pub outputs: Vec<PathBuf>,
    /// Whatever decides the outputs, besides the contents of the inputs.
    pub settings: String,
}

pub struct JobOutcome {
    /// Of each output.
    pub contents: Vec<Vec<u8>>,
    /// A JSON object, whose members join the job's result.
    pub result: String,
    pub notes: Vec<String>,
}

pub trait JobKind: Sync {
    /// A queue's workers take the jobs of the program of this name.
    const PROGRAM: &CStr;
    /// Jobs that a worker may hold.
    const MOST_AT_ONCE: Option<u32> = None;
    /// Whether other code than Gyre's uses the GPU. A worker's process then sees only its own GPUs,
    /// and `open` is always given a budget for them.
    const HAS_OWN_GPU_CODE: bool = false;
    /// Files that the program's flags name for all jobs.
    fn common_inputs(&self) -> Vec<PathBuf> {
        Vec::new()
    }
    fn read(&self, line: JobLine) -> Result<JobFiles>;
    /// A line that means the same to a worker that was not given this program's flags.
    fn with_defaults(&self, line: JobLine) -> Result<String> {
        Ok(line.text.into())
    }
    /// Called once in a worker's process, which should use at most `n_threads` cores.
    fn open(&self, options: &DeviceOptions, n_threads: usize) -> Result<Device>;
    /// Called on several threads at once. `begin_stage` fails once the job is cancelled.
    fn prove(&self, line: JobLine, begin_stage: &dyn Fn(&str) -> Result<()>) -> Result<JobOutcome>;
}

/// The processes that prove on this host.
pub struct Processes {
    pub device: DeviceOptions,
    pub workers: Option<u32>,
    pub timeout_seconds: Option<u32>,
    /// The arguments that make this program call [`serve`], its name first. The number of the socket
    /// follows them.
    pub worker_command: Vec<OsString>,
    pub log: fn(&str),
}

pub struct Batch<'a> {
    /// A file, or `-` for standard input.
    pub jobs: &'a Path,
    pub report: Option<&'a Path>,
    /// The URL of a NATS server, whose workers then prove the jobs.
    pub queue: Option<&'a str>,
    /// Takes the jobs off that queue instead.
    pub cancels: bool,
    /// Takes a line of JSON for each job, in the jobs' order. Returning false ends the batch.
    pub on_result: fn(&str) -> bool,
}

struct Callbacks {
    on_result: fn(&str) -> bool,
    log: fn(&str),
}

impl Processes {
    /// It succeeds if every job has its proof, and otherwise has the kind of the gravest failure.
    pub fn run_batch(&self, kind: &impl JobKind, batch: &Batch) -> Result<()> {
        let (jobs, report) = (c_path(batch.jobs)?, batch.report.map(c_path).transpose()?);
        self.call(kind, batch.queue, batch.on_result, |kind, mut options| {
            (options.jobs, options.report) = (jobs.as_ptr(), or_null(report.as_deref()));
            options.cancels = batch.cancels;
            // SAFETY: all that the arguments point to outlives the call.
            unsafe { ffi::gyre_run_batch(kind, &raw const options) }
        })
    }

    /// Proves a queue's jobs until SIGTERM. The lines of its log are JSON.
    pub fn run_worker(
        &self,
        kind: &impl JobKind,
        queue: &str,
        roots: &[PathBuf],
        metrics: Option<&str>,
    ) -> Result<()> {
        let (roots, metrics) = (Texts::of(roots)?, metrics.map(c_text).transpose()?);
        let (roots, metrics) = (&roots.pointers, or_null(metrics.as_deref()));
        // SAFETY: as above.
        self.call(
            kind,
            Some(queue),
            |_| true,
            |kind, options| unsafe {
                ffi::gyre_run_worker(kind, &raw const options, roots.as_ptr(), roots.len(), metrics)
            },
        )
    }

    fn call(
        &self,
        kind: &impl JobKind,
        queue: Option<&str>,
        take_result: fn(&str) -> bool,
        call: impl FnOnce(&ffi::gyre_job_kind, ffi::gyre_batch_options) -> ffi::gyre_status,
    ) -> Result<()> {
        let (choice, device) = (c_text(&self.device.choice)?, self.device.as_ffi()?);
        let (words, inputs) = (Texts::of(&self.worker_command)?, Texts::of(&kind.common_inputs())?);
        let queue = queue.map(c_text).transpose()?;
        let callbacks = Callbacks { on_result: take_result, log: self.log };
        let options = ffi::gyre_batch_options {
            struct_size: size_of::<ffi::gyre_batch_options>(),
            choice: choice.as_ptr(),
            device: &raw const device,
            n_workers: self.workers.unwrap_or(0),
            timeout_seconds: self.timeout_seconds.unwrap_or(0),
            worker_command: words.pointers.as_ptr(),
            n_worker_words: words.pointers.len(),
            context: ptr::from_ref(&callbacks).cast_mut().cast(),
            on_result: Some(on_result),
            log: Some(log),
            queue: or_null(queue.as_deref()),
            ..Default::default()
        };
        check(call(&ffi_kind(kind, &inputs.pointers), options))
    }
}

fn or_null(text: Option<&CStr>) -> *const c_char {
    text.map_or(ptr::null(), CStr::as_ptr)
}

/// A worker process's side. It returns when the batch is done with it.
pub fn serve(kind: &impl JobKind, socket: i32) -> Result<()> {
    // SAFETY: the kind outlives the call.
    check(unsafe { ffi::gyre_serve_batch(&ffi_kind(kind, &[]), socket) })
}

fn c_path(path: impl AsRef<OsStr>) -> Result<CString> {
    CString::new(path.as_ref().as_bytes())
        .map_err(|_| Error::invalid_input("a path has a zero byte"))
}

struct Texts {
    pointers: Vec<*const c_char>,
    _owners: Vec<CString>,
}

impl Texts {
    fn of(texts: &[impl AsRef<OsStr>]) -> Result<Self> {
        let owners = texts.iter().map(c_path).collect::<Result<Vec<_>>>()?;
        Ok(Self { pointers: owners.iter().map(|text| text.as_ptr()).collect(), _owners: owners })
    }
}

fn ffi_kind<K: JobKind>(kind: &K, common_inputs: &[*const c_char]) -> ffi::gyre_job_kind {
    ffi::gyre_job_kind {
        struct_size: size_of::<ffi::gyre_job_kind>(),
        context: ptr::from_ref(kind).cast_mut().cast(),
        read: Some(read::<K>),
        open: Some(open::<K>),
        prove: Some(prove::<K>),
        common_inputs: common_inputs.as_ptr(),
        n_common_inputs: common_inputs.len(),
        program: K::PROGRAM.as_ptr(),
        add_defaults: Some(add_defaults::<K>),
        most_at_once: K::MOST_AT_ONCE.unwrap_or(0),
        has_own_gpu_code: K::HAS_OWN_GPU_CODE,
    }
}

/// A change that fails is the call's failure, so no status needs to be looked at.
#[derive(Clone, Copy)]
struct Answer(*mut ffi::gyre_answer);

type TextSetter = unsafe extern "C" fn(*mut ffi::gyre_answer, *const c_char) -> ffi::gyre_status;

impl Answer {
    /// Answers with the error of `work`, or its panic, which must not cross into C++.
    fn after(self, work: impl FnOnce(Self) -> Result<()>) {
        let fault = |cause: &str| Error::new(ErrorKind::Internal, format!("a panic: {cause}"));
        let Err(error) = catch_panic(|| work(self), fault).flatten() else { return };
        let message = CString::new(error.message.replace('\0', "\\0")).unwrap_or_default();
        // SAFETY: the answer lasts as long as the callback.
        unsafe { ffi::gyre_answer_fail(self.0, error.kind.status(), message.as_ptr()) };
    }

    fn give(self, setter: TextSetter, text: impl AsRef<OsStr>) -> Result<()> {
        // SAFETY: as above.
        check(unsafe { setter(self.0, c_path(text)?.as_ptr()) })
    }
}

/// # Safety
/// Both end with a zero byte, and outlive the result.
unsafe fn job_line<'a>(
    text: *const c_char,
    folder: *const c_char,
    answer: Answer,
) -> Result<JobLine<'a>> {
    let (text, folder) = unsafe { (CStr::from_ptr(text), CStr::from_ptr(folder)) };
    let text = text.to_str().map_err(|_| Error::invalid_input("the job is not UTF-8 text"))?;
    Ok(JobLine { text, folder: Path::new(OsStr::from_bytes(folder.to_bytes())), answer })
}

// SAFETY: in the callbacks below, each context is that of `ffi_kind` or `Processes::call`, and the
// library's pointers last as long as the call.

unsafe extern "C" fn read<K: JobKind>(
    kind: *mut c_void,
    text: *const c_char,
    folder: *const c_char,
    answer: *mut ffi::gyre_answer,
) {
    Answer(answer).after(|answer| {
        let JobFiles { inputs, outputs, settings } =
            unsafe { (*kind.cast::<K>()).read(job_line(text, folder, answer)?) }?;
        inputs.iter().try_for_each(|path| answer.give(ffi::gyre_answer_add_input, path))?;
        outputs.iter().try_for_each(|path| answer.give(ffi::gyre_answer_add_output, path))?;
        answer.give(ffi::gyre_answer_set_text, settings)
    });
}

unsafe extern "C" fn add_defaults<K: JobKind>(
    kind: *mut c_void,
    text: *const c_char,
    folder: *const c_char,
    answer: *mut ffi::gyre_answer,
) {
    Answer(answer).after(|answer| {
        let line = unsafe { (*kind.cast::<K>()).with_defaults(job_line(text, folder, answer)?) }?;
        answer.give(ffi::gyre_answer_set_text, line)
    });
}

unsafe extern "C" fn open<K: JobKind>(
    kind: *mut c_void,
    choice: *const c_char,
    options: *const ffi::gyre_device_options,
    n_threads: u32,
    answer: *mut ffi::gyre_answer,
) {
    Answer(answer).after(|answer| {
        let options = unsafe { DeviceOptions::from_ffi(owned_text(choice), &*options) };
        let device = unsafe { &*kind.cast::<K>() }.open(&options, n_threads as usize)?;
        device.notes().iter().try_for_each(|note| answer.give(ffi::gyre_answer_add_note, note))?;
        answer.give(ffi::gyre_answer_set_text, device.description())
    });
}

unsafe extern "C" fn prove<K: JobKind>(
    kind: *mut c_void,
    text: *const c_char,
    folder: *const c_char,
    answer: *mut ffi::gyre_answer,
) {
    Answer(answer).after(|answer| {
        let begin_stage = |stage: &str| answer.give(ffi::gyre_answer_begin_stage, stage);
        let JobOutcome { contents, result, notes } =
            unsafe { (*kind.cast::<K>()).prove(job_line(text, folder, answer)?, &begin_stage) }?;
        for bytes in contents {
            let (data, size) = (bytes.as_ptr().cast(), bytes.len());
            check(unsafe { ffi::gyre_answer_add_contents(answer.0, data, size) })?;
        }
        notes.iter().try_for_each(|note| answer.give(ffi::gyre_answer_add_note, note))?;
        answer.give(ffi::gyre_answer_set_text, result)
    });
}

unsafe extern "C" fn on_result(callbacks: *mut c_void, line: *const c_char) -> bool {
    let (take, line) = unsafe { ((*callbacks.cast::<Callbacks>()).on_result, owned_text(line)) };
    catch_unwind(|| take(&line)).unwrap_or(false)
}

unsafe extern "C" fn log(callbacks: *mut c_void, message: *const c_char) {
    let (log, message) = unsafe { ((*callbacks.cast::<Callbacks>()).log, owned_text(message)) };
    _ = catch_unwind(|| log(&message));
}
