//! A program with its input.

use std::fmt::Display;
use std::sync::Arc;

use openvm_circuit::arch::MemoryConfig;

use crate::keys::Keys;
use crate::memory::{MAIN_SPACE, State, size_with};
use crate::{Error, ErrorKind, Executable, StdIn};

pub struct Guest {
    pub keys: Arc<Keys>,
    pub executable: Executable,
    pub input: StdIn,
    /// By executor, the AIR that it fills.
    pub airs_of_executors: Vec<usize>,
}

impl Guest {
    pub fn initial_state(&self) -> State {
        let Executable { init_memory, pc_start, .. } = &self.executable;
        State::initial(self.keys.system(), init_memory, *pc_start, self.input.clone())
    }

    /// With no more of the main space than the executable fills.
    pub fn initial_memory_config(&self) -> MemoryConfig {
        let mut config = self.keys.system().memory_config.clone();
        let in_main_space = (MAIN_SPACE as u32, 0)..=(MAIN_SPACE as u32, u32::MAX);
        let last = self.executable.init_memory.range(in_main_space).next_back();
        let n_cells = &mut config.addr_spaces[MAIN_SPACE].num_cells;
        *n_cells = size_with(last.map_or(0, |(&(_, address), _)| address as usize)).min(*n_cells);
        config
    }
}

pub const GUEST_FAILS: &str = "the guest fails";

/// No proof exists of a run that does not end well.
pub fn guest_failure(cause: impl Display) -> Error {
    Error::new(ErrorKind::Unsatisfied, format!("{GUEST_FAILS}: {cause}"))
}
