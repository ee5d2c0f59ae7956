//! Gyre's presets against the settings that OpenVM publishes.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use harness::Protocol;
use harness::conformance::Workspace;
use harness::io::Instance;
use openvm_stark_backend::SystemParams;
use openvm_stark_backend::test_utils::default_test_params_small;
use openvm_stark_sdk::config::{
    MAX_APP_LOG_STACKED_HEIGHT, WHIR_MAX_LOG_FINAL_POLY_LEN, app_params_with_100_bits_security,
    internal_params_with_100_bits_security, leaf_params_with_100_bits_security,
};

use super::reference::Reference;
use super::subject::{KeySource, Subject, exported_key};
use crate::statement::{Keys, Trace, lower};
use crate::table_air::LastRow;

/// Below these, OpenVM's formula leaves WHIR without a round.
const APP_LOG_STACKS: RangeInclusive<usize> =
    WHIR_MAX_LOG_FINAL_POLY_LEN + 1..=MAX_APP_LOG_STACKED_HEIGHT;

#[derive(Clone, Copy)]
pub enum Preset {
    App { log_stack: usize },
    Leaf,
    Internal,
    Test,
}

impl Preset {
    pub fn name(self) -> &'static str {
        match self {
            Self::App { .. } => "app",
            Self::Leaf => "leaf",
            Self::Internal => "internal",
            Self::Test => "test",
        }
    }

    pub fn params(self) -> SystemParams {
        match self {
            Self::App { log_stack } => app_params_with_100_bits_security(log_stack),
            Self::Leaf => leaf_params_with_100_bits_security(),
            Self::Internal => internal_params_with_100_bits_security(),
            Self::Test => default_test_params_small(),
        }
    }

    fn flags(self) -> Vec<OsString> {
        let mut flags = vec!["--preset".into(), self.name().into()];
        if let Self::App { log_stack } = self {
            flags.extend(["--log-stack".into(), log_stack.to_string().into()]);
        }
        flags
    }

    fn load(self, inputs: &Path) -> Result<(Instance, Keys)> {
        let mut instance = Instance::load(inputs, Protocol::Swirl)?;
        lower(&mut instance, &self.params())?;
        let keys = Keys::of_file(self.params(), &instance.air, inputs, LastRow::AsWritten)?;
        Ok((instance, keys))
    }

    /// Compares the key, and the proof that Gyre makes without one, for the instance in `inputs`.
    pub fn compare(self, workspace: &Workspace, inputs: &Path) -> Result<()> {
        let (instance, keys) = self.load(inputs)?;
        let reference = Reference::new(keys, Trace::all_of(&instance)?)?;
        let Some(subject) = Subject::new(workspace, &reference, inputs)? else { return Ok(()) };
        subject.compare_key(&self.flags())?;
        subject.compare(&KeySource::Flags(self.flags()))
    }
}

/// The numbers of queries come from floating-point formulas, so every height is tried.
pub fn compare_app_keys(workspace: &Workspace, inputs: &Path) -> Result<()> {
    for log_stack in APP_LOG_STACKS {
        let preset = Preset::App { log_stack };
        let (_, upstream) = preset.load(inputs)?;
        if let Some(gyre) = workspace.gyre {
            let own =
                exported_key(gyre, inputs, &preset.flags(), &workspace.scratch.join("key.gyre"))
                    .with_context(|| format!("at height 2^{log_stack}"))?;
            ensure!(own == upstream.postcard()?, "the keys differ at height 2^{log_stack}");
        }
    }
    Ok(())
}
