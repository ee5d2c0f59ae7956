//! The safe layer against the real library.

use std::ffi::CString;
use std::fmt::Debug;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{fs, ptr, thread};

use gyre_sys::{
    Bytes, Device, DeviceOptions, ErrorKind, Handle, Progress, Result, c_text, check, export, ffi,
};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

const AIR: &str = r#"{"gyre_air": 1, "protocol": "circle", "secret": false, "tables": [{
    "name": "squares", "columns": ["x", "square"], "public": ["top"],
    "constraints": ["x * x - square", "last * (square - top)"]}]}"#;

fn cpu() -> DeviceOptions {
    DeviceOptions { choice: "cpu".into(), ..Default::default() }
}

fn c_path(path: &Path) -> CString {
    c_text(path.to_str().unwrap()).unwrap()
}

/// Exports eight squares, then has the library read, prove and verify them.
fn prove_squares(device: &Device, top: u32) -> Result<Bytes> {
    let folder = tempfile::tempdir().unwrap();
    let (air_path, traces_path) = (folder.path().join("air.json"), folder.path().join("traces"));
    export::write_file(&air_path, AIR)?;
    export::write_trace(&traces_path, "squares", 8, 2, |row, i| (row as u32).pow(i as u32 + 1))?;
    export::write_public_values(&traces_path, [("top", top)])?;

    let progress = Progress::new();
    let struct_size = size_of::<ffi::gyre_circle_settings>();
    let mut settings = ffi::gyre_circle_settings { struct_size, ..Default::default() };
    unsafe {
        check(ffi::gyre_circle_default_settings(&mut settings))?;
        (settings.pow_bits, settings.n_queries) = (4, ffi::GYRE_ENOUGH_QUERIES);
        let options = ffi::gyre_prove_options {
            struct_size: size_of::<ffi::gyre_prove_options>(),
            circle: &settings,
            progress: progress.as_ffi(),
            ..Default::default()
        };
        let air = Handle::create(ffi::gyre_air_free, |air| {
            ffi::gyre_air_load(c_path(&air_path).as_ptr(), ptr::null(), air)
        })?;
        let traces = Handle::create(ffi::gyre_traces_free, |traces| {
            ffi::gyre_traces_load(air.as_ptr(), c_path(&traces_path).as_ptr(), traces)
        })?;
        let prover = device.own(Handle::create(ffi::gyre_prover_free, |prover| {
            ffi::gyre_prover_new(device.lock().as_ptr(), air.as_ptr(), prover)
        })?);
        let proof = Handle::create(ffi::gyre_proof_free, |proof| {
            let prover = prover.lock();
            ffi::gyre_prove(prover.as_ptr(), traces.as_ptr(), &options, proof, ptr::null_mut())
        })?;
        let bytes = Bytes::create(|bytes| ffi::gyre_proof_bytes(proof.as_ptr(), bytes))?;
        let data = bytes.as_ptr().cast();
        check(ffi::gyre_verify(air.as_ptr(), data, bytes.len(), ptr::null(), ptr::null_mut()))?;
        Ok(bytes)
    }
}

/// Hands each event's `stage` to a function.
struct Stages<F>(F);

impl<F: Fn(String) + Send + Sync + 'static> Subscriber for Stages<F> {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }
    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "stage" {
                self.0(format!("{value:?}"));
            }
        });
    }
    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// `tracing` remembers that a thread with no subscriber ignored an event, so every test has one.
fn watching<T>(on_stage: impl Fn(String) + Send + Sync + 'static, work: impl FnOnce() -> T) -> T {
    tracing::subscriber::with_default(Stages(on_stage), work)
}

#[test]
fn threads_that_share_a_device_make_the_same_proof() {
    let device = Device::open(&cpu()).unwrap();
    assert_eq!(device.name(), "cpu");
    let prove = || watching(drop, || prove_squares(&device, 49).unwrap());
    let proofs =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(prove)).map(|it| it.join().unwrap()));
    assert!(proofs.iter().all(|proof| **proof == *proofs[0]));
    assert!(device.memory_stats().unwrap().peak_bytes > 0);
}

#[test]
fn a_broken_constraint_is_an_error_with_its_place() {
    let device = Device::open(&cpu()).unwrap();
    let error = watching(drop, || prove_squares(&device, 50)).unwrap_err();
    assert_eq!((error.kind, error.device.as_str()), (ErrorKind::Unsatisfied, "cpu"));
    assert!(!error.stage.is_empty());
    assert!(error.to_string().contains("last * (square - top)"), "{error}");
}

#[test]
fn a_memory_budget_reaches_the_library() {
    let device = Device::open(&DeviceOptions { memory_bytes: Some(64), ..cpu() }).unwrap();
    let error = watching(drop, || prove_squares(&device, 49)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::OutOfMemory, "{error}");
}

#[test]
fn wrong_options_are_errors() {
    for options in [
        DeviceOptions { choice: "abacus".into(), ..cpu() },
        DeviceOptions { choice: "cpu\0".into(), ..cpu() },
        DeviceOptions { ranks: Some(0), ..cpu() },
        DeviceOptions { ranks: Some(3), ..cpu() },
        DeviceOptions { memory_bytes: Some(0), ..cpu() },
    ] {
        assert_eq!(Device::open(&options).unwrap_err().kind, ErrorKind::InvalidInput);
    }
}

#[test]
fn stages_reach_tracing() {
    let device = Device::open(&cpu()).unwrap();
    let stages = Arc::new(Mutex::new(Vec::new()));
    let seen = stages.clone();
    watching(move |stage| seen.lock().unwrap().push(stage), || prove_squares(&device, 49)).unwrap();
    let stages = stages.lock().unwrap();
    assert!(stages.len() > 3 && stages.last().unwrap() == "\"self-check\"", "{stages:?}");
}

#[test]
fn a_subscriber_that_panics_cancels_the_proof() {
    let device = Device::open(&cpu()).unwrap();
    let error = watching(|_| panic!("on purpose"), || prove_squares(&device, 49)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Cancelled);
    watching(drop, || prove_squares(&device, 49)).unwrap();
}

#[test]
fn a_failed_export_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let taken = folder.path().join("taken.npy");
    fs::create_dir(&taken).unwrap();
    for table in ["../outside", "", "taken"] {
        let error = export::write_trace(folder.path(), table, 2, 1, |_, _| 0).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidInput);
    }
    assert!(export::write_public_values(folder.path(), [("a\": 1, \"b", 2)]).is_err());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
