//! An open device, and the lock under which everything on it is used.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::{fmt, ptr};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use crate::error::owned_text;
use crate::{Bytes, Error, Handle, Result, borrowed_slice, c_text, check, ffi};

/// When a GPU compiles an AIR's constraints. Proofs are the same in every case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Compilation {
    /// They are interpreted until the compiled code is ready.
    #[default]
    InBackground = ffi::GYRE_COMPILE_IN_BACKGROUND,
    BeforeUse = ffi::GYRE_COMPILE_BEFORE_USE,
    Never = ffi::GYRE_COMPILE_NEVER,
}

/// End a literal with `..Default::default()`, since members may be added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceOptions {
    /// As for `--device`, such as `cpu` or `gpu:0,2`. Only `auto` falls back to the CPU.
    pub choice: String,
    /// How many ranks share one proof.
    pub ranks: Option<u32>,
    /// Working memory allowed to each rank.
    pub memory_bytes: Option<usize>,
    pub compilation: Compilation,
}

impl Default for DeviceOptions {
    fn default() -> Self {
        let compilation = Compilation::default();
        Self { choice: "auto".into(), ranks: None, memory_bytes: None, compilation }
    }
}

/// To the library, zero means that nothing was chosen.
impl DeviceOptions {
    pub(crate) fn as_ffi(&self) -> Result<ffi::gyre_device_options> {
        if self.ranks == Some(0) || self.memory_bytes == Some(0) {
            return Err(Error::invalid_input("neither `ranks` nor `memory_bytes` may be zero"));
        }
        Ok(ffi::gyre_device_options {
            struct_size: size_of::<ffi::gyre_device_options>(),
            memory_bytes: self.memory_bytes.unwrap_or(0),
            n_ranks: self.ranks.unwrap_or(0),
            compilation: self.compilation as u32,
        })
    }

    pub(crate) fn from_ffi(choice: String, options: &ffi::gyre_device_options) -> Self {
        let compilation = match options.compilation {
            ffi::GYRE_COMPILE_BEFORE_USE => Compilation::BeforeUse,
            ffi::GYRE_COMPILE_NEVER => Compilation::Never,
            _ => Compilation::InBackground,
        };
        let ranks = Some(options.n_ranks).filter(|&count| count != 0);
        let memory_bytes = Some(options.memory_bytes).filter(|&bytes| bytes != 0);
        Self { choice, ranks, memory_bytes, compilation }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStats {
    pub live_bytes: usize,
    /// Since the latest proof began.
    pub peak_bytes: usize,
    pub n_allocations: usize,
}

/// The host's memory that this process can still take, within the limits of its container.
pub fn free_host_bytes() -> Result<usize> {
    let mut bytes = 0;
    // SAFETY: the result has a place.
    check(unsafe { ffi::gyre_free_host_bytes(&raw mut bytes) })?;
    Ok(bytes)
}

/// The entries of `CUDA_VISIBLE_DEVICES` that show another process the usable GPUs of a choice.
pub fn visible_devices(choice: &str) -> Result<Vec<String>> {
    let choice = c_text(choice)?;
    // SAFETY: the text outlives the call.
    let list = unsafe { Bytes::create(|list| ffi::gyre_visible_devices(choice.as_ptr(), list)) }?;
    Ok(String::from_utf8_lossy(&list).split_terminator(',').map(Into::into).collect())
}

/// The CPU or GPUs, with their memory pools and compiled kernels. Clones share those, and threads
/// take turns at them.
#[derive(Clone)]
pub struct Device(Arc<Opened>);

struct Opened {
    handle: Handle<ffi::gyre_device>,
    turn: ReentrantMutex<()>,
    name: String,
    description: String,
    notes: Vec<String>,
}

// SAFETY: the library lets any one thread at a time use a device, which `turn` sees to.
unsafe impl Send for Opened {}
unsafe impl Sync for Opened {}

impl Device {
    /// Tells `tracing` which device it chose, and warns of each of its notes.
    pub fn open(options: &DeviceOptions) -> Result<Self> {
        let (choice, options) = (c_text(&options.choice)?, options.as_ffi()?);
        // SAFETY: the arguments outlive the calls, and the description lasts as long as the handle.
        let opened = unsafe {
            let handle = Handle::create(ffi::gyre_device_free, |device| {
                ffi::gyre_device_open(choice.as_ptr(), &options, device)
            })?;
            let mut info = ptr::null();
            check(ffi::gyre_device_describe(handle.as_ptr(), &mut info))?;
            let notes = borrowed_slice((*info).notes, (*info).n_notes);
            Opened {
                turn: ReentrantMutex::new(()),
                name: owned_text((*info).name),
                description: owned_text((*info).description),
                notes: notes.iter().map(|&note| owned_text(note)).collect(),
                handle,
            }
        };
        tracing::info!(target: "gyre", device = opened.name, "using {}", opened.description);
        for note in &opened.notes {
            tracing::warn!(target: "gyre", device = opened.name, "{note}");
        }
        Ok(Self(Arc::new(opened)))
    }

    /// Such as `cpu` or `gpu:0`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// Anything that makes it slower than it could be.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    pub fn memory_stats(&self) -> Result<MemoryStats> {
        let struct_size = size_of::<ffi::gyre_memory_stats>();
        let mut stats = ffi::gyre_memory_stats { struct_size, ..Default::default() };
        // SAFETY: the lock is held until the statement ends.
        check(unsafe { ffi::gyre_device_memory_stats(self.lock().as_ptr(), &mut stats) })?;
        let ffi::gyre_memory_stats { live_bytes, peak_bytes, n_allocations, .. } = stats;
        Ok(MemoryStats { live_bytes, peak_bytes, n_allocations })
    }

    /// Gives memory that is pooled but unused back to the system.
    pub fn trim_memory(&self) -> Result<()> {
        // SAFETY: the lock is held until the statement ends.
        check(unsafe { ffi::gyre_device_trim_memory(self.lock().as_ptr()) })
    }

    /// Hold it during every call that uses the device. A thread may take it more than once.
    pub fn lock(&self) -> Locked<'_, ffi::gyre_device> {
        Locked { handle: &self.0.handle, _turn: self.0.turn.lock() }
    }

    /// For a handle that was made from this device.
    pub fn own<T>(&self, handle: Handle<T>) -> OnDevice<T> {
        OnDevice { handle: ManuallyDrop::new(handle), device: self.clone() }
    }
}

/// Only clones are equal: a device that is opened twice has two pools of memory.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

/// A handle, while no other thread can use its device.
pub struct Locked<'a, T> {
    handle: &'a Handle<T>,
    _turn: ReentrantMutexGuard<'a, ()>,
}

impl<T> Locked<'_, T> {
    pub fn as_ptr(&self) -> *mut T {
        self.handle.as_ptr()
    }
}

/// A handle that is used and freed only under its device's lock.
#[derive(Debug)]
pub struct OnDevice<T> {
    handle: ManuallyDrop<Handle<T>>,
    device: Device,
}

// SAFETY: as for the device.
unsafe impl<T> Send for OnDevice<T> {}
unsafe impl<T> Sync for OnDevice<T> {}

impl<T> OnDevice<T> {
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn lock(&self) -> Locked<'_, T> {
        Locked { handle: &self.handle, _turn: self.device.0.turn.lock() }
    }
}

impl<T> Drop for OnDevice<T> {
    fn drop(&mut self) {
        let _turn = self.device.lock();
        // SAFETY: nothing reads the handle after this.
        unsafe { ManuallyDrop::drop(&mut self.handle) }
    }
}
