// Runs tapes whose outputs are summed over the rows. They share one launch of the interpreter,
// except those that have so many base-field rows that compiling pays.

#include "gyre/kernels/row_sums.hpp"

#include <algorithm>

#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/gpu/jit/pieces.hpp"
#include "gyre/gpu/ops/queue.hpp"
#include "gyre/gpu/ops/sum_steps.hpp"
#include "gyre/kernels/compiled_sum.hpp"

namespace gyre::gpu {
namespace {

class SumProgram final : public Program {
 public:
  using Program::Program;

  Buffer<std::byte> parcel;
  const kernels::SumStep* steps = nullptr;
  const uint32_t* bounds = nullptr;  // As SumSteps has them.
  uint32_t n_segments = 0;
  uint32_t n_slots = 0;  // Those that the steps write.
  uint64_t number = 0;   // Unlike its address, no later program has it.
  // The kernels of the bundles that begin with it, by their programs' numbers.
  std::map<std::vector<uint64_t>, Jit::Kernel*> bundles;
};

size_t n_cells(const RowSum& rows) { return rows.n_points * rows.row_weights.size; }

size_t n_warps_of(RowForm form, const RowSum& rows) {
  return rows.n_points * divide_up(rows.row_weights.size, form == RowForm::kOnLines ? 32 : 128);
}

SumProgram& program_of(const ProgramSum& sum) { return static_cast<SumProgram&>(*sum.program); }
size_t cost_of(const ProgramSum& sum) { return sum.program->tape().instructions.size(); }

// One launch of the interpreter. With few rows its time is that of the longest task, so tapes go in
// segments. With many, a task takes several points.
struct Interpretation {
  const kernels::Kernel<kernels::RowSumArgs>* kernel = &kernels::kSumAtPoints;
  JobBuilder<kernels::SumJob> jobs;
  uint32_t most_points_at_once = 1;
  uint32_t n_slots = 0;

  Interpretation(RowForm form, std::vector<const ProgramSum*> sums, bool is_busy) {
    if (form == RowForm::kOnLines) {
      kernel = is_busy ? &kernels::kSumAlongLines : &kernels::kSumOnLines;
      most_points_at_once = is_busy ? kernels::kMostPointsAtOnce : 1;
    }
    // The longest tapes start first, so that the short ones fill in beside them.
    if (is_busy) {
      std::ranges::stable_sort(sums, std::greater(),
                               [](const ProgramSum* sum) { return cost_of(*sum); });
    }
    for (const ProgramSum* sum : sums) {
      const SumProgram& program = program_of(*sum);
      uint32_t at_once = most_points_at_once;
      while (sum->rows.n_points % at_once != 0) --at_once;
      const uint32_t n_segments = is_busy ? 1 : program.n_segments;
      n_slots = std::max(n_slots, program.n_slots * at_once);
      jobs.add({sum->rows, program.steps, program.bounds + (is_busy ? 0 : 2), n_segments, at_once},
               n_warps_of(form, sum->rows) / at_once * n_segments);
    }
  }
};

// Neighbouring sums that add the same rows to the same totals, and share a compiled kernel.
struct Bundle {
  std::span<const ProgramSum> sums;
  size_t cost = 0;
  Jit::Kernel* kernel = nullptr;
  Driver::Function function = nullptr;  // Without one, they are interpreted.
};

// A kernel of several functions compiles faster than one function of that length.
std::vector<Bundle> bundles_of(std::span<const ProgramSum> sums, size_t max_piece_cost) {
  const auto can_join = [&](const Bundle& bundle, const ProgramSum& sum) {
    const RowSum& rows = bundle.sums[0].rows;
    return rows.first_total == sum.rows.first_total && rows.inputs == sum.rows.inputs &&
           rows.row_weights.data == sum.rows.row_weights.data &&
           bundle.sums.size() < kernels::kMostBundledTapes &&
           std::max(cost_of(bundle.sums[0]), cost_of(sum)) <= max_piece_cost &&
           bundle.cost + cost_of(sum) <= 2 * max_piece_cost;
  };
  std::vector<Bundle> bundles;
  for (const ProgramSum& sum : sums) {
    if (bundles.empty() || !can_join(bundles.back(), sum)) bundles.push_back({{&sum, 0}});
    Bundle& bundle = bundles.back();
    bundle.sums = {bundle.sums.data(), bundle.sums.size() + 1};
    bundle.cost += cost_of(sum);
  }
  return bundles;
}

Jit::Kernel& kernel_of(Jit& jit, std::span<const ProgramSum> bundle) {
  const auto number_of = [](const ProgramSum& sum) { return program_of(sum).number; };
  Jit::Kernel*& kernel = program_of(bundle[0]).bundles[map_vector(bundle, number_of)];
  if (kernel != nullptr) return *kernel;
  const auto tape_of = [](const ProgramSum& sum) { return &sum.program->tape(); };
  return *(kernel = &jit.request(sum_source(map_vector(bundle, tape_of))));
}

void launch_compiled(Queue& queue, const Bundle& bundle, uint64_t* totals) {
  const RowSum& rows = bundle.sums[0].rows;
  // More turns mean fewer atomic additions, so take as many as still fill the card.
  constexpr size_t kCellsInFlight = size_t{1} << 19;
  const size_t n_turns = std::clamp<size_t>(n_cells(rows) / kCellsInFlight, 1, 8);
  const size_t n_warps = rows.n_points * divide_up(rows.row_weights.size, 32 * n_turns);
  const size_t n_blocks = divide_up(32 * n_warps, kPieceThreads);
  kernels::SumFrame frame{rows, static_cast<uint32_t>(n_turns), static_cast<uint32_t>(n_blocks),
                          totals};
  std::ranges::transform(bundle.sums, frame.tapes, [](const ProgramSum& sum) {
    return kernels::TapeConstants{sum.rows.uniforms, sum.rows.output_weights};
  });
  queue.launch(bundle.function, n_blocks * bundle.sums.size(), kPieceThreads, 0,
               std::as_bytes(std::span(&frame, 1)));
}

}  // namespace

std::unique_ptr<Program> GpuOps::prepare_sum(tape::Tape tape) {
  auto program = std::make_unique<SumProgram>(std::move(tape));
  const SumSteps encoded(program->tape());
  std::tie(program->parcel, program->steps, program->bounds) =
      queue_.send_together(encoded.steps, encoded.bounds);
  program->n_segments = static_cast<uint32_t>(encoded.bounds.size() - 3);
  program->n_slots = encoded.n_slots;
  program->number = n_sum_programs_++;
  return program;
}

std::vector<Quartic> GpuOps::sum_rows(RowForm form, std::span<const ProgramSum> sums,
                                      size_t n_totals) {
  const bool at_points = form == RowForm::kAtPoints;
  const auto deserves_compiling = [&](const Bundle& bundle) {
    return at_points && n_cells(bundle.sums[0].rows) >> options_.log_least_compiled_cells != 0 &&
           cost_of(bundle.sums[0]) <= options_.max_piece_cost;
  };
  // All are requested before any is waited for.
  std::vector<Bundle> bundles = bundles_of(sums, options_.max_piece_cost);
  for (Bundle& bundle : bundles) {
    if (jit_ && deserves_compiling(bundle)) bundle.kernel = &kernel_of(*jit_, bundle.sums);
  }
  std::vector<const ProgramSum*> interpreted;
  for (Bundle& bundle : bundles) {
    if (jit_ && bundle.kernel != nullptr) {
      bundle.function = jit_->function(*bundle.kernel, kPieceEntry, options_.waits_for_jit);
    }
    if (bundle.function != nullptr) continue;
    if (deserves_compiling(bundle)) ++n_interpreted_pieces_;
    for (const ProgramSum& sum : bundle.sums) interpreted.push_back(&sum);
  }

  // The compiled sums count too, so that the memory taken does not grow as they become ready.
  size_t n_warps = 0;
  for (const ProgramSum& sum : sums) n_warps += n_warps_of(form, sum.rows);
  const Interpretation work(form, std::move(interpreted),
                            n_warps >> options_.log_least_busy_warps != 0);
  const JobBuilder<kernels::SumJob>& jobs = work.jobs;
  const auto& kernel = *work.kernel;
  const auto [parcel, list, totals] =
      queue_.send_together(jobs.jobs(), std::vector<uint64_t>(4 * n_totals));
  const uint32_t n_shared =
      std::min({work.n_slots, options_.n_shared_slots * work.most_points_at_once,
                kernels::kMostSharedSlots});
  // A job's last shared slot may not be whole.
  const uint32_t n_others =
      n_shared == work.n_slots ? 0 : work.n_slots - n_shared + work.most_points_at_once - 1;
  const size_t other_words = size_t{4} * kernel.n_threads * n_others;
  const size_t most_blocks = divide_up(32 * jobs.n_tasks(), kernel.n_threads);
  // It is not rounded down to whole blocks, so that it never grows when fewer tapes are interpreted
  // than a plan assumed.
  const Buffer<uint32_t> other_slots(
      pool_, std::min(most_blocks * other_words, std::max(other_words, most_slot_bytes() / 4)));
  const size_t n_blocks = other_words == 0 ? most_blocks : other_slots.size() / other_words;
  queue_.launch_blocks(kernel, n_blocks,
                       {jobs.list(list), jobs.n_tasks(), n_shared, other_slots.data(), totals},
                       16 * kernel.n_threads * n_shared);
  for (const Bundle& bundle : bundles) {
    if (bundle.function != nullptr) launch_compiled(queue_, bundle, totals);
  }
  return queue_.receive_reduced<Quartic>(totals, n_totals);
}

}  // namespace gyre::gpu
