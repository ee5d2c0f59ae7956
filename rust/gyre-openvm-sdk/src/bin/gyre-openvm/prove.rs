//! The command `prove`.

use std::path::Path;
use std::time::Instant;

use bytesize::ByteSize;
use gyre_openvm_sdk::{
    DEFAULT_SEGMENT_BYTES, DeviceOptions, Hardware, Node, Pipeline, Result, check_settings,
};
use gyre_program::flags::announce;
use gyre_program::outputs::{self, Claims};
use gyre_program::terminal::{print, say};
use gyre_sys::visible_devices;
use serde_json::json;

use super::arguments::Prove;
use super::job::{Finished, Guest, Input, Job, Report};
use super::prints::Prints;
use super::{cuda_program, spread};

pub fn prove(arguments: &Prove) -> Result<()> {
    let start = Instant::now();
    let (mut options, segment_bytes) = (arguments.device.options(), arguments.segments.bytes());
    check_settings(&options, segment_bytes)?;
    let job = Job {
        elf: arguments.elf.clone(),
        config: arguments.config.clone(),
        input: arguments.input.as_ref().map(|word| Input::of_word(word, Path::new(""))),
        out: arguments.out.clone(),
        baseline: arguments.baseline.clone(),
    };
    let mut claims = Claims::new(&job.inputs());
    let files =
        job.outputs().iter().map(|path| claims.reserve(path)).collect::<Result<Vec<_>>>()?;
    let show = |node: Node| {
        say(&format!("{:7.1} s: proved {node}", start.elapsed().as_secs_f64()));
        Ok(())
    };

    let finished = if arguments.on_visible_gpu {
        options.choice = "gpu".into();
        prove_here(job.read()?, &options, segment_bytes, show)?
    } else {
        let gpus = visible_devices(&options.choice)?;
        let n_workers = arguments.workers.map_or(gpus.len(), |count| count as usize);
        if n_workers > 1 {
            spread::prove(&job.read()?, &options, n_workers, segment_bytes, show)?
        } else {
            gpus.first().map(|gpu| cuda_program::take_over_proof(gpu)).transpose()?;
            prove_here(job.read()?, &options, segment_bytes, show)?
        }
    };
    outputs::write(&files, &job.contents(&finished))?;
    print_result(arguments, &finished.report, start.elapsed().as_secs_f64())
}

fn prove_here(
    guest: Guest,
    options: &DeviceOptions,
    segment_bytes: Option<usize>,
    on_proved: impl FnMut(Node) -> Result<()>,
) -> Result<Finished> {
    let hardware = Hardware::open(options, segment_bytes)?;
    announce(hardware.device());
    if segment_bytes.is_none() && hardware.segment_bytes() < DEFAULT_SEGMENT_BYTES {
        let size = ByteSize(hardware.segment_bytes() as u64);
        say(&format!("note: segments are cut at {size}, so that their proofs fit in memory"));
    }
    let prints = Prints::capture()?;
    let proved =
        Pipeline::new(&guest.config, &hardware)?.prove(guest.executable, guest.input, on_proved);
    Finished::of(&proved.map_err(|error| prints.explain(error))?)
}

fn print_result(arguments: &Prove, report: &Report, seconds: f64) -> Result<()> {
    let out = arguments.out.display().to_string();
    if arguments.json {
        let mut result = json!(report);
        (result["ok"], result["out"], result["ms"]) =
            (true.into(), out.into(), (seconds * 1e3).into());
        return print(result);
    }
    let Report { instructions, segments, public_values, .. } = report;
    print(format!(
        "wrote {out} in {seconds:.1} s: {instructions} instructions, {segments} segments"
    ))?;
    print(format!("public values: {public_values}"))
}
