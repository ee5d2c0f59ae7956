//! One prover's steps, on Stwo and on Gyre.

use gyre_stwo::{Device, Evaluation, ProofPlan, Result, SupportedChannel};
use num_traits::Zero;
use serde::Serialize;
use serde_json::{Value, json};
use stwo::core::channel::{Blake2sChannel, Channel, MerkleChannel};
use stwo::core::fields::qm31::QM31;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::circle::PolyOps;
use stwo::prover::{ComponentProver, ProvingError};
use stwo_constraint_framework::{FrameworkComponent, TraceLocationAllocator};

use crate::air::{Batching, Challenges, Table, TableEval, fixed_column, fixed_id};

pub struct Case {
    pub config: PcsConfig,
    pub tables: Vec<Table>,
    /// The log size of each preprocessed column, used or not.
    pub fixed: Vec<u32>,
    pub includes_all_fixed: bool,
    pub trace: Vec<Evaluation>,
    pub self_check: bool,
    pub plan: Option<ProofPlan>,
}

#[derive(Clone, Copy)]
pub enum Logup {
    OnDevice,
    FromUser,
}

impl Case {
    pub fn new(tables: Vec<Table>) -> Self {
        let mut fixed: Vec<_> =
            tables.iter().filter(|t| t.reads_fixed).map(|t| t.log_size).collect();
        fixed.sort_unstable();
        fixed.dedup();
        let config = PcsConfig {
            pow_bits: 5,
            fri_config: FriConfig::new(0, 1, 9, 1),
            lifting_log_size: None,
        };
        let trace = tables.iter().flat_map(Table::trace).collect();
        Self {
            config,
            tables,
            fixed,
            includes_all_fixed: false,
            trace,
            self_check: true,
            plan: None,
        }
    }

    pub fn fixed_columns(&self) -> Vec<Evaluation> {
        self.fixed.iter().copied().map(fixed_column).collect()
    }

    pub fn components(
        &self,
        challenges: &Challenges,
        sums: &[QM31],
    ) -> Vec<FrameworkComponent<TableEval>> {
        let ids: Vec<_> = self.fixed.iter().copied().map(fixed_id).collect();
        let allocator = &mut TraceLocationAllocator::new_with_preprocessed_columns(&ids);
        let component = |(table, &sum): (&Table, _)| {
            let eval = TableEval(table.clone(), challenges.clone());
            FrameworkComponent::new_ex(allocator, eval, sum, table.is_disabled)
        };
        self.tables.iter().zip(sums).map(component).collect()
    }

    /// For uses in which the challenges and the claimed sums do not matter.
    pub fn any_components(&self) -> Vec<FrameworkComponent<TableEval>> {
        let challenges = Challenges::draw(&mut Blake2sChannel::default());
        self.components(&challenges, &vec![QM31::zero(); self.tables.len()])
    }

    fn has_lookups(&self) -> bool {
        self.tables.iter().any(|table| !matches!(table.batching, Batching::None))
    }

    fn logup_trace(&self, challenges: &Challenges) -> (Vec<Evaluation>, Vec<QM31>) {
        let (columns, sums): (Vec<_>, _) =
            self.tables.iter().map(|table| table.logup_trace(challenges)).unzip();
        (columns.concat(), sums)
    }

    fn fourth_tree(&self, challenges: &Challenges) -> Option<Vec<Evaluation>> {
        let columns = self.tables.iter().flat_map(|table| table.fourth_tree(challenges));
        Some(Vec::from_iter(columns)).filter(|columns| !columns.is_empty())
    }

    /// The proof with its auxiliary openings, the claimed sums, and the channel's next draw.
    pub fn prove_with_stwo<MC>(&self) -> Result<Value, ProvingError>
    where
        MC: MerkleChannel<H: Serialize>,
        SimdBackend: BackendForChannel<MC>,
    {
        let log_tallest = self.tables.iter().map(|table| table.log_size).chain(self.fixed.clone());
        let log_domain = log_tallest.max().unwrap() + self.config.fri_config.log_blowup_factor + 3;
        let twiddles = SimdBackend::precompute_twiddles(CanonicCoset::new(log_domain).half_coset());
        let mut scheme = stwo::prover::CommitmentSchemeProver::<_, MC>::new(self.config, &twiddles);
        scheme.set_store_polynomials_coefficients();
        let channel = &mut MC::C::default();
        let mut commit = |columns, channel: &mut MC::C| {
            let mut tree = scheme.tree_builder();
            tree.extend_evals(columns);
            tree.commit(channel);
        };
        commit(self.fixed_columns(), channel);
        commit(self.trace.clone(), channel);
        let challenges = Challenges::draw(channel);
        let (columns, sums) = self.logup_trace(&challenges);
        let fourth_tree = self.fourth_tree(&challenges);
        if self.has_lookups() || fourth_tree.is_some() {
            commit(columns, channel);
        }
        if let Some(columns) = fourth_tree {
            commit(columns, channel);
        }
        // Leaves the channel with a count of draws, which it does not show.
        channel.draw_u32s();

        let components = self.components(&challenges, &sums);
        let provers: Vec<_> = components.iter().map(|c| c as &dyn ComponentProver<_>).collect();
        let proof = stwo::prover::prove_ex(&provers, channel, scheme, self.includes_all_fixed)?;
        Ok(json!({"proof": proof, "sums": sums, "next draw": channel.draw_u32s()}))
    }

    pub fn prove_with_gyre<MC>(&self, device: &Device, logup: Logup) -> Result<Value>
    where
        MC: SupportedChannel<H: Serialize>,
    {
        let fixed =
            gyre_stwo::CommitmentTreeProver::new(self.fixed_columns(), self.config, device)?;
        self.prove_on_fixed_tree::<MC>(device, &fixed, logup)
    }

    pub fn prove_on_fixed_tree<MC: SupportedChannel<H: Serialize>>(
        &self,
        device: &Device,
        fixed: &gyre_stwo::CommitmentTreeProver<SimdBackend, MC>,
        logup: Logup,
    ) -> Result<Value> {
        let mut scheme = gyre_stwo::CommitmentSchemeProver::new(self.config, device);
        if !self.self_check {
            scheme = scheme.without_self_check();
        }
        if let Some(plan) = &self.plan {
            scheme.follow(plan);
        }
        let channel = &mut MC::C::default();
        scheme.commit_tree(fixed, channel);
        let mut tree = scheme.tree_builder();
        if matches!(logup, Logup::FromUser) {
            tree.expect_cells(
                3 * self.trace.iter().map(|column| column.domain.size()).sum::<usize>(),
            );
        }
        // Cuts through a table, as a user's calls may.
        for part in self.trace.chunks(self.trace.len() / 2 + 1) {
            tree.extend_evals(part.to_vec());
        }
        tree.commit(channel)?;

        let challenges = Challenges::draw(channel);
        let mut sums = vec![QM31::zero(); self.tables.len()];
        let fourth_tree = self.fourth_tree(&challenges);
        if self.has_lookups() || fourth_tree.is_some() {
            let mut tree = scheme.tree_builder();
            sums = match logup {
                Logup::OnDevice => {
                    tree.extend_logup(&provers(&self.components(&challenges, &sums)))?
                }
                Logup::FromUser => {
                    let (columns, sums) = self.logup_trace(&challenges);
                    tree.extend_evals(columns);
                    sums
                }
            };
            tree.commit(channel)?;
        }
        if let Some(columns) = fourth_tree {
            let mut tree = scheme.tree_builder();
            tree.extend_polys(columns.into_iter().map(Evaluation::interpolate));
            tree.commit(channel)?;
        }
        channel.draw_u32s();

        let components = self.components(&challenges, &sums);
        let proof =
            gyre_stwo::prove_ex(&provers(&components), channel, scheme, self.includes_all_fixed)?;
        Ok(json!({"proof": proof, "sums": sums, "next draw": channel.draw_u32s()}))
    }
}

pub fn provers(all: &[FrameworkComponent<TableEval>]) -> Vec<&dyn gyre_stwo::ComponentProver> {
    all.iter().map(|component| component as _).collect()
}

/// Names the first place where they differ, since the values are too long to print.
#[track_caller]
pub fn assert_same(gyre: &Value, stwo: &Value) {
    let (mut place, mut left, mut right) = (String::new(), gyre, stwo);
    while left != right {
        let keys: Vec<String> = match left {
            Value::Object(map) => map.keys().map(|key| format!("/{key}")).collect(),
            Value::Array(list) => (0..list.len()).map(|index| format!("/{index}")).collect(),
            _ => Vec::new(),
        };
        let Some((key, a, b)) = keys
            .iter()
            .filter_map(|key| Some((key, left.pointer(key)?, right.pointer(key)?)))
            .find(|(_, a, b)| a != b)
        else {
            panic!("Gyre's result differs from Stwo's at {place}");
        };
        (place, left, right) = (place + key, a, b);
    }
}
