// A sumcheck of Σ stacked column · kernel, where the kernel picks out each trace column's opening.
//
// While a column has rows left, only its own cells meet its kernel. Columns of one height have the
// same kernel but for a power of λ, so they are added up first and the device works on their sum.
// After its last row a column is one value, and the host pairs it with its neighbours.

#include "gyre/shard/sumcheck/chunk_sums.hpp"
#include "gyre/shard/sumcheck/product_sumcheck.hpp"
#include "gyre/swirl/polynomials.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {
namespace {

// The kernel of chunk x is on_same(Z) · eq(point, x) + on_previous(Z) · eq(point, x - 1).
struct ChunkKernel {
  Polynomial on_same;
  Polynomial on_previous;  // The next row of a chunk's last is the next chunk's first.
  // Σ chunk · eq, in either way, over the groups with this kernel.
  Polynomial same_sum;
  Polynomial previous_sum;
};

// The columns of one height that all have, or all lack, openings on the next row.
struct Group {
  uint32_t n_rounds = 0;
  ChunkKernel* kernel = nullptr;
  shard::ColumnSum columns;
  // The kernel's two polynomials at the first challenge.
  Quartic on_same{};
  Quartic on_previous{};
};

struct Part {
  size_t commitment = 0;
  shard::ConstPages columns;
  shard::WordForm form{};
  const Group* group = nullptr;
  size_t first_weight = 0;
};

// What the columns without rows left amount to: the end of a commitment, in blocks.
struct SettledCells {
  std::vector<Quartic> values;
  std::vector<Quartic> kernel;
};

class Stacking {
 public:
  Stacking(Context& context, Point point, StackingProof& proof)
      : context_(context),
        rank_(context.rank),
        proof_(proof),
        log_skip_(context.params().log_skip),
        point_(point),
        lambda_(context.transcript.sample()),
        settled_(context.commitments.size()) {}

  std::vector<Quartic> run() {
    form_groups();
    shard::ProductSumcheck sumcheck = run_univariate_round();
    const uint32_t n_rounds = context_.params().log_stacked_height - log_skip_;
    for (uint32_t round = 0; round < n_rounds; ++round) {
      settle(round);
      run_round(sumcheck, round);
    }
    settle(n_rounds);
    for (SettledCells& cells : settled_) {
      context_.transcript.observe_all(cells.values);
      proof_.openings.push_back(std::move(cells.values));
    }
    return challenges_;
  }

 private:
  ChunkKernel kernel_of(const TraceLayout& trace) const {
    const size_t size = size_t{1} << log_skip_;
    const uint32_t log_own = std::min(trace.log_rows, log_skip_);
    const std::vector<Quartic> basis = lagrange_basis(log_own, own_coordinate(trace, point_[0]));
    std::vector<Quartic> on_same(size);
    std::vector<Quartic> on_previous(size);
    for (size_t row = 0; row < basis.size(); ++row) {
      const size_t spread = row << (log_skip_ - log_own);
      on_same[spread] = basis[row];
      if (!trace.key->reads_next) continue;
      (row == 0 ? on_previous : on_same)[spread] += lambda_ * basis[(row - 1) % basis.size()];
    }
    const Interpolation& interpolation = context_.key.on_subgroup;
    return {interpolation.coefficients(on_same), interpolation.coefficients(on_previous),
            Polynomial(size), Polynomial(size)};
  }

  void form_groups() {
    const Multiplier step = Multiplier::from(lambda_ * lambda_);
    Quartic weight = kOne;
    for (size_t commitment = 0; commitment < settled_.size(); ++commitment) {
      const std::vector<StackedPart>& parts = context_.layout.commitments[commitment].parts;
      for (size_t i = 0; i < parts.size(); ++i) {
        const TraceLayout& trace = context_.layout.traces[parts[i].trace];
        Group& group = groups_[{trace.log_rows, trace.key->reads_next}];
        if (group.kernel == nullptr) {
          const auto [entry, is_new] =
              kernels_.try_emplace({std::min(trace.log_rows, log_skip_), trace.key->reads_next});
          if (is_new) entry->second = kernel_of(trace);
          group = {context_.layout.n_rounds(trace), &entry->second};
        }
        const auto& [columns, repeated, form] = context_.commitments[commitment]->matrix.part(i);
        parts_.push_back({commitment, columns, form, &group, weights_.size()});
        for (size_t k = 0; k < columns.local.n_columns; ++k, weight = weight * step) {
          weights_.push_back(weight);
        }
        group.columns.add(columns, form, std::span(weights_).last(columns.local.n_columns));
      }
    }
  }

  shard::ProductSumcheck run_univariate_round() {
    std::vector<const shard::ColumnSum*> sums;
    sums.reserve(groups_.size());
    for (const auto& [key, group] : groups_) sums.push_back(&group.columns);
    shard::ChunkSums chunks(rank_, sums, context_.key.on_subgroup.matrix(), point_.subspan(1));
    const std::vector<Quartic> coefficients = chunks.weighted_chunks();
    auto coefficient = coefficients.begin();
    for (const auto& [key, group] : groups_) {
      for (Polynomial* sum : {&group.kernel->same_sum, &group.kernel->previous_sum}) {
        for (Quartic& term : *sum) term += *coefficient++;
      }
    }
    proof_.univariate_round.resize((size_t{2} << log_skip_) - 1);
    for (const auto& [key, kernel] : kernels_) {
      add_product(proof_.univariate_round, kernel.on_same, kernel.same_sum);
      add_product(proof_.univariate_round, kernel.on_previous, kernel.previous_sum);
    }
    context_.transcript.observe_all(proof_.univariate_round);
    return bind_chunks(chunks, challenges_.emplace_back(context_.transcript.sample()));
  }

  // Heights fall, so all groups are one vector whose pairs never straddle two of them.
  shard::ProductSumcheck bind_chunks(shard::ChunkSums& chunks, const Quartic& challenge) {
    chunk_basis_ = lagrange_basis(log_skip_, challenge);
    std::vector<Quartic> eq_weights;
    for (auto& [key, group] : groups_) {
      group.on_same = evaluate_coefficients(group.kernel->on_same, challenge);
      group.on_previous = evaluate_coefficients(group.kernel->on_previous, challenge);
      eq_weights.insert(eq_weights.end(), {group.on_same, group.on_previous});
    }
    auto [values, kernel] = chunks.bind(powers(challenge, size_t{1} << log_skip_), eq_weights);
    return {rank_, std::move(values), std::move(kernel)};
  }

  size_t n_entries_left(uint32_t round) const {
    size_t count = 0;
    for (const auto& [key, group] : groups_) {
      if (group.n_rounds > round) count += size_t{1} << (group.n_rounds - round);
    }
    return count;
  }

  // Evaluates the columns whose last row has just been bound.
  void settle(uint32_t n_bound) {
    std::vector<const Part*> parts;
    for (const Part& part : parts_) {
      if (part.group->n_rounds == n_bound && part.columns.local.n_columns != 0)
        parts.push_back(&part);
    }
    if (parts.empty()) return;
    const std::vector<shard::ConstPages> tables =
        map_vector(parts, [](const Part* part) { return part->columns; });
    std::vector<Quartic> values =
        shard::evaluate_columns(rank_, tables, chunk_basis_, Point(challenges_).subspan(1));

    // They lie just before those that settled earlier.
    std::vector<size_t> n_added(settled_.size());
    auto value = values.begin();
    for (const Part* part : parts) {
      const Multiplier kernel = Multiplier::from(part->group->on_same * eq_ +
                                                 part->group->on_previous * (carried_ + carrying_));
      std::vector<Quartic> own(part->columns.local.n_columns);
      for (size_t k = 0; k < own.size(); ++k) own[k] = weights_[part->first_weight + k] * kernel;
      for (Quartic& own_value : std::span(value, own.size()))
        own_value = shard::scaled(own_value, part->form);
      SettledCells& cells = settled_[part->commitment];
      const auto at = static_cast<ptrdiff_t>(n_added[part->commitment]);
      cells.values.insert(cells.values.begin() + at, value, value + std::ssize(own));
      cells.kernel.insert(cells.kernel.begin() + at, own.begin(), own.end());
      value += std::ssize(own);
      n_added[part->commitment] += own.size();
    }
  }

  void run_round(shard::ProductSumcheck& sumcheck, uint32_t round) {
    sumcheck.keep_first(n_entries_left(round));
    const auto [both_even, even_odd, odd_even, both_odd] = sumcheck.next_round();
    const Quartic mixed = both_odd + both_odd - even_odd - odd_even;
    std::array<Quartic, 2> message{both_odd, both_even + mixed + mixed};
    for (SettledCells& cells : settled_) {
      cells.values.resize((cells.values.size() + 1) / 2 * 2);
      cells.kernel.resize(cells.values.size());
      for (size_t i = 0; i < cells.values.size(); i += 2) {
        const Quartic* value = &cells.values[i];
        const Quartic* weight = &cells.kernel[i];
        message[0] += value[1] * weight[1];
        message[1] += (value[1] + value[1] - value[0]) * (weight[1] + weight[1] - weight[0]);
      }
    }
    context_.transcript.observe_all(proof_.rounds.emplace_back(message));

    const Quartic challenge = challenges_.emplace_back(context_.transcript.sample());
    sumcheck.bind({kOne - challenge, challenge}, {kOne - challenge, challenge});
    const Multiplier by_challenge = Multiplier::from(challenge);
    for (SettledCells& cells : settled_) {
      for (std::vector<Quartic>* list : {&cells.values, &cells.kernel}) {
        for (size_t i = 0; i < list->size(); i += 2) {
          (*list)[i / 2] = line_at((*list)[i], (*list)[i + 1], by_challenge);
        }
        list->resize(list->size() / 2);
      }
    }
    if (round + 1 >= point_.size()) return;
    const Quartic& x = point_[round + 1];
    eq_ *= eq(x, challenge);
    carried_ = carried_ * eq(x, challenge) + carrying_ * (kOne - x) * challenge;
    carrying_ *= x * (kOne - challenge);
  }

  Context& context_;
  shard::Rank& rank_;
  StackingProof& proof_;
  uint32_t log_skip_;
  Point point_;
  Quartic lambda_;

  // Both by log height and whether the next row is opened. A kernel's height is at most a chunk's.
  std::map<std::pair<uint32_t, bool>, Group, std::greater<>> groups_;
  std::map<std::pair<uint32_t, bool>, ChunkKernel> kernels_;
  std::vector<Part> parts_;
  std::vector<Quartic> weights_;  // By column.

  std::vector<Quartic> challenges_;
  std::vector<Quartic> chunk_basis_;
  std::vector<SettledCells> settled_;  // By commitment.
  // Over the bound variables: eq(point, x), and eq(point, x - 1) in two parts, by whether adding
  // one to the point's index still carries.
  Quartic eq_ = kOne;
  Quartic carried_{};
  Quartic carrying_ = kOne;
};

}  // namespace

std::vector<Quartic> prove_stacking(Context& context, Point point, StackingProof& proof) {
  context.rank.begin_stage(Stage::kStacking);
  return Stacking(context, point, proof).run();
}

}  // namespace gyre::swirl
