//! Flags that the programs have in common. Doc comments on fields are the text of `--help`.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, value_parser};
use gyre_sys::{Device, DeviceOptions};

use crate::Result;
use crate::terminal::say;

#[derive(Args)]
pub struct DeviceFlags {
    /// auto, cpu, gpu or a list like gpu:0,2
    #[arg(long, default_value = "auto")]
    device: String,
    /// Ranks to split the proof over: 1, 2, 4, 8 or 16
    #[arg(long, value_name = "N")]
    ranks: Option<u32>,
    /// Each rank's working memory, in bytes or like 40GiB
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
}

impl DeviceFlags {
    pub fn options(&self) -> DeviceOptions {
        DeviceOptions {
            choice: self.device.clone(),
            ranks: self.ranks,
            memory_bytes: self.memory.map(bytes_of),
            ..Default::default()
        }
    }

    pub fn open(&self) -> Result<Device> {
        let device = Device::open(&self.options())?;
        announce(&device);
        Ok(device)
    }
}

/// A size beyond the address space is as good as no limit.
pub fn bytes_of(size: ByteSize) -> usize {
    size.0.try_into().unwrap_or(usize::MAX)
}

pub fn announce(device: &Device) {
    say(&format!("using {}", device.description()));
    device.notes().iter().for_each(|note| say(&format!("note: {note}")));
}

#[derive(Args)]
pub struct BatchFlags {
    /// Write the totals and loads, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Have the workers of a NATS server prove the jobs, on their own devices
    #[arg(long, value_name = "URL", conflicts_with_all = ["workers", "timeout", "ranks", "memory"])]
    pub queue: Option<String>,
    /// Instead: take the jobs off that queue
    #[arg(long, requires = "queue")]
    pub cancel: bool,
    #[command(flatten, next_help_heading = "Devices")]
    pub processes: ProcessFlags,
}

#[derive(Args)]
pub struct WorkerFlags {
    /// The NATS server, like nats://HOST:4222
    #[arg(long, value_name = "URL")]
    pub queue: String,
    /// Where jobs' files may be [default: the working directory]
    #[arg(long, value_name = "FOLDER")]
    pub root: Vec<PathBuf>,
    /// Serve /metrics and /health
    #[arg(long, value_name = "ADDRESS:PORT")]
    pub metrics: Option<String>,
    #[command(flatten, next_help_heading = "Devices")]
    pub processes: ProcessFlags,
}

#[derive(Args)]
pub struct ProcessFlags {
    /// Worker processes [default: one for each GPU]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub workers: Option<u32>,
    /// Seconds that an attempt may take
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// A command starts a worker process with its own words, and then this.
    #[arg(long, hide = true)]
    pub worker_socket: Option<i32>,
    #[command(flatten)]
    pub device: DeviceFlags,
}
