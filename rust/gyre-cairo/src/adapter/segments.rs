//! Lays the VM's segments end to end, from address 1 on.

use std::collections::BTreeMap;
use std::ops::Range;

use cairo_vm::types::builtin_name::BuiltinName;
use cairo_vm::types::relocatable::{MaybeRelocatable, Relocatable};
use cairo_vm::vm::runners::cairo_runner::CairoRunner;
use cairo_vm::vm::vm_memory::memory::Memory;
use stwo_cairo_adapter::builtins::{BuiltinSegments, MemorySegmentAddresses};
use stwo_cairo_common::memory::MEMORY_ADDRESS_BOUND;

use crate::memory::{Value, invalid_run, value_of, widened};
use crate::tables::padded_height;
use crate::{Error, Result, builtins};

struct Segment {
    start: u32,
    n_written: usize,
    /// For a builtin, whose last instance is repeated to fill its table.
    cells_in_instance: Option<usize>,
}

pub struct Segments<'a> {
    runner: &'a CairoRunner,
    builtins: BTreeMap<usize, BuiltinName>,
    /// A last, empty one marks the end.
    segments: Vec<Segment>,
}

// SAFETY: the runner is not `Sync` for its hints, caches and validation rules. Only `values` and
// `address_of` are called from other threads, and those read nothing of it but the memory's cells,
// which cannot change while it is borrowed.
unsafe impl Sync for Segments<'_> {}

impl<'a> Segments<'a> {
    pub fn of(runner: &'a mut CairoRunner) -> Result<Self> {
        // The VM may have measured them before they stopped growing.
        runner.vm.segments.segment_used_sizes = None;
        let sizes = runner.vm.segments.compute_effective_sizes().clone();
        let builtins = runner.get_builtin_segments();
        let (mut segments, mut end) = (Vec::new(), 1);
        for (index, n_written) in sizes.into_iter().chain([0]).enumerate() {
            let builtin = builtins.get(&index).copied().filter(|_| n_written != 0);
            if let Some(name) = builtin.filter(|name| builtins::UNSUPPORTED.contains(name)) {
                return Err(Error::invalid_input(builtins::why_unsupported(name)));
            }
            let cells_in_instance = builtin.and_then(builtins::cells_in_instance);
            segments.push(Segment { start: end as u32, n_written, cells_in_instance });
            end += match cells_in_instance {
                Some(cells) if n_written % cells == 0 => cells * padded_height(n_written / cells),
                Some(_) => {
                    return Err(invalid_run(format!("segment {index} ends within an instance")));
                }
                None => n_written,
            };
            if end > MEMORY_ADDRESS_BOUND {
                let message = format!("the run needs over {MEMORY_ADDRESS_BOUND} cells of memory");
                return Err(Error::invalid_input(message));
            }
        }
        Ok(Self { runner, builtins, segments })
    }

    /// Not for other threads.
    pub fn runner(&self) -> &'a CairoRunner {
        self.runner
    }

    /// With address 0, which holds nothing.
    pub fn n_cells(&self) -> u32 {
        self.segments[self.segments.len() - 1].start
    }

    /// A pointer may lie past the end of its segment.
    #[inline]
    pub fn address_of(&self, pointer: Relocatable) -> Option<u32> {
        let segment = self.segments.get(usize::try_from(pointer.segment_index).ok()?)?;
        segment.start.checked_add(pointer.offset.try_into().ok()?)
    }

    #[inline]
    fn require_address(&self, pointer: Relocatable) -> Result<u32> {
        self.address_of(pointer)
            .ok_or_else(|| invalid_run(format!("the pointer {pointer} has no address")))
    }

    /// A cell that was never written holds 0.
    pub fn values(&self, addresses: Range<u32>) -> impl Iterator<Item = Result<Value>> {
        let memory: &Memory = &self.runner.vm.segments.memory;
        let mut index = self.segments.partition_point(|s| s.start <= addresses.start) - 1;
        addresses.map(move |address| {
            while self.segments[index + 1].start <= address {
                index += 1;
            }
            let Segment { start, n_written, cells_in_instance } = self.segments[index];
            let mut offset = (address - start) as usize;
            if let Some(cells) = cells_in_instance.filter(|_| offset >= n_written) {
                offset = n_written - cells + offset % cells;
            }
            match memory.get_maybe_relocatable((index as isize, offset).into()) {
                Ok(MaybeRelocatable::Int(felt)) => Ok(value_of(&felt)),
                Ok(MaybeRelocatable::RelocatableValue(pointer)) => {
                    Ok(widened(self.require_address(pointer)?.into()))
                }
                Err(_) if cells_in_instance.is_none() => Ok(Value::default()),
                Err(_) => Err(invalid_run(format!(
                    "cell {offset} of the {} builtin is never written",
                    self.builtins[&index].to_str()
                ))),
            }
        })
    }

    pub fn public_addresses(&self) -> Result<Vec<u32>> {
        let by_segment = BTreeMap::from_iter(&self.runner.vm.segments.public_memory_offsets);
        let pointers = by_segment.into_iter().flat_map(|(&index, offsets)| {
            offsets.iter().map(move |&(offset, _page)| (index as isize, offset).into())
        });
        pointers.map(|pointer| self.require_address(pointer)).collect()
    }

    pub fn builtins(&self) -> BuiltinSegments {
        let range_of = |wanted| {
            let (&index, _) = self.builtins.iter().find(|(_, name)| **name == wanted)?;
            let [begin_addr, stop_ptr] =
                [index, index + 1].map(|i| self.segments[i].start as usize);
            (begin_addr != stop_ptr).then_some(MemorySegmentAddresses { begin_addr, stop_ptr })
        };
        BuiltinSegments {
            add_mod_builtin: range_of(BuiltinName::add_mod),
            bitwise_builtin: range_of(BuiltinName::bitwise),
            output: range_of(BuiltinName::output),
            mul_mod_builtin: range_of(BuiltinName::mul_mod),
            pedersen_builtin: range_of(BuiltinName::pedersen),
            poseidon_builtin: range_of(BuiltinName::poseidon),
            range_check96_builtin: range_of(BuiltinName::range_check96),
            range_check_builtin: range_of(BuiltinName::range_check),
            ec_op_builtin: range_of(BuiltinName::ec_op),
        }
    }
}
