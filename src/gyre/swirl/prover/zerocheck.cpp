// The zerocheck adds up *terms*: for each trace, its constraints, its counts and its messages, each
// a weighted sum of nodes.
//
// Each term keeps a claim of its own. The device then evaluates a term only at as many points as
// its own degree calls for, and a term's claim is its value once its rows have run out.

#include <bit>
#include <future>

#include "gyre/base/fail.hpp"
#include "gyre/swirl/polynomials.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {
namespace {

struct Term {
  uint32_t trace = 0;
  Role role = kConstraints;
  uint32_t degree = 0;
  std::vector<Quartic> weights;  // By node of the role.

  // The term adds scale · claim to the sumcheck's claim, before the eq of the bound variables.
  Quartic scale{};
  Quartic claim{};

  // Constraints vanish on D, which saves them one.
  uint32_t n_cosets() const { return role == kConstraints ? degree - 1 : degree; }
};

// eq(point, i) for `count` indices from `first`. Neighbours share the product of their high bits.
std::vector<Quartic> eq_run(Point point, uint64_t first, size_t count) {
  const size_t n_low = std::min<size_t>(point.size(), std::bit_width(count));
  const std::vector<Quartic> low = eq_table(point.first(n_low));
  const Quartic high[] = {eq(point.subspan(n_low), first >> n_low),
                          eq(point.subspan(n_low), (first >> n_low) + 1)};
  std::vector<Quartic> run;
  for (uint64_t i = first % low.size(); run.size() < count; ++i) {
    run.push_back(low[i % low.size()] * high[i >> n_low]);
  }
  return run;
}

// An interaction's weight is that of its place among the leaves.
void weigh_interactions(const Layout& layout, const TraceLayout& trace, const TableTapes& tapes,
                        const GkrClaim& claim, Term& counts, Term& messages) {
  const std::vector<Interaction>& interactions = trace.key->interactions;
  const std::vector<Quartic> places =
      eq_run(Point(claim.point).first(layout.n_gkr_layers).subspan(trace.log_lifted_rows),
             trace.first_leaf >> trace.log_lifted_rows, interactions.size());
  const std::vector<Multiplier> betas =
      map_vector(powers(claim.beta, tapes.n_beta_powers),
                 [&](const Quartic& power) { return Multiplier::from(power); });
  const BabyBear share = inverse_power_of_two(trace.log_lifted_rows - trace.log_rows);
  for (size_t i = 0; i < interactions.size(); ++i) {
    const auto& [message, count, bus, weight] = interactions[i];
    counts.weights[tapes.count_index[count]] += places[i] * share;
    for (size_t k = 0; k < message.size(); ++k) {
      messages.weights[tapes.message_index[message[k]]] += places[i] * betas[k];
    }
    messages.weights[0] += places[i] * betas[message.size()] * BabyBear::from(bus + 1);
  }
}

// The terms by trace and role, without the empty ones.
std::vector<Term> make_terms(const Context& context, const GkrClaim& claim, const Quartic& lambda) {
  size_t most_constraints = 0;
  for (const TraceLayout& trace : context.layout.traces) {
    most_constraints = std::max(most_constraints, trace.key->constraints.size());
  }
  const std::vector<Quartic> lambdas = powers(lambda, most_constraints);
  std::vector<Term> terms;
  for (uint32_t i = 0; i < context.traces.size(); ++i) {
    const TableTapes& tapes = context.traces[i].prepared->tapes;
    for (const Role role : {kConstraints, kCounts, kMessages}) {
      const SummedNodes& sum = tapes.sums[role];
      if (sum.nodes.empty()) continue;
      Term& term =
          terms.emplace_back(Term{i, role, sum.degree, std::vector<Quartic>(sum.nodes.size())});
      if (role == kConstraints)
        std::copy_n(lambdas.begin(), sum.nodes.size(), term.weights.begin());
      if (role == kMessages) {
        weigh_interactions(context.layout, context.layout.traces[i], tapes, claim,
                           terms[terms.size() - 2], term);
      }
    }
  }
  return terms;
}

// The result borrows the terms' weights.
shard::RowSumcheck start_sumcheck(Context& context, std::span<const Term> terms, Point high_point) {
  const uint32_t log_skip = context.params().log_skip;
  std::vector<shard::SummedTable> tables;
  for (size_t i = 0; i < context.traces.size(); ++i) {
    const TraceOnDevice& trace = context.traces[i];
    shard::SummedTable& table = tables.emplace_back(
        shard::SummedTable{.n_rounds = context.layout.n_rounds(context.layout.traces[i]),
                           .n_read_inputs = trace.prepared->tapes.n_read_runs,
                           .parameters = trace.public_values});
    for (const auto& [first, n_columns] : trace.prepared->tapes.cells) {
      table.inputs.push_back({trace.parts[first.part].columns(first.column, n_columns),
                              first.is_next,
                              first.part == 0 ? trace.common_form : shard::WordForm::kMontgomery});
    }
  }
  for (const Term& term : terms) {
    tables[term.trace].summands.push_back({context.traces[term.trace].prepared->sums[term.role],
                                           term.weights, term.n_cosets() << log_skip, term.degree});
  }
  return {context.rank, context.paging(), log_skip, std::move(tables), high_point};
}

// `values` has the value of each trace's cells, in the order of TableTapes::cells.
std::vector<TableOpenings> arrange_openings(const Context& context,
                                            std::span<const Quartic> values) {
  std::vector<TableOpenings> openings;
  auto value = values.begin();
  for (size_t i = 0; i < context.traces.size(); ++i) {
    const TableKey& table = *context.layout.traces[i].key;
    const size_t step = table.reads_next ? 2 : 1;
    TableOpenings& parts = openings.emplace_back();
    for (const uint32_t width : table.widths) parts.emplace_back(step * width);
    for (const auto& [first, n_columns] : context.traces[i].prepared->tapes.cells) {
      for (size_t k = 0; k < n_columns; ++k, ++value) {
        if (first.part == selector_part(table)) continue;
        parts[first.part][step * (first.column + k) + (first.is_next ? 1 : 0)] = *value;
      }
    }
  }
  return openings;
}

Quartic dot(std::span<const Quartic> a, std::span<const Quartic> b) {
  QuarticSum sum;
  for (size_t i = 0; i < a.size(); ++i) {
    sum.add(a[i], Multiplier::from(b[i]));
    sum.make_room();
  }
  return sum.total();
}

// Those of a polynomial's values at 0, 1, 2, ... in its value at x.
std::vector<Quartic> weights_of_values(size_t count, const Quartic& x) {
  std::vector<Quartic> unit(count);
  std::vector<Quartic> weights;
  for (Quartic& value : unit) {
    value = kOne;
    weights.push_back(evaluate_values(unit, x));
    value = {};
  }
  return weights;
}

class Zerocheck {
 public:
  // The point has a coordinate for every bit of the tallest trace's rows.
  Zerocheck(Context& context, const GkrClaim& claim, const Quartic& lambda, ZerocheckProof& proof)
      : context_(context),
        proof_(proof),
        log_skip_(context.params().log_skip),
        xi_(claim.point),
        high_(xi_.subspan(log_skip_, context.layout.n_rounds(context.layout.traces[0]))),
        terms_(make_terms(context, claim, lambda)),
        sumcheck_(start_sumcheck(context, terms_, high_)),
        surplus_(high_.size() + 1, kOne) {
    for (size_t i = high_.size(); i-- > 0;) surplus_[i] = surplus_[i + 1] * (kOne - high_[i]);
  }

  std::vector<Quartic> run() {
    run_univariate_round();
    context_.rank.begin_stage(Stage::kConstraintRounds);
    for (uint32_t round = 0; round < high_.size(); ++round) run_round(round);
    context_.rank.begin_stage(Stage::kColumnOpenings);
    proof_.openings = arrange_openings(context_, sumcheck_.inputs_at_point());
    std::future<void> check = start_check();
    context_.transcript.observe_all(stacked_openings(context_.layout, proof_.openings));
    if (check.valid()) check.get();
    return point_;
  }

 private:
  uint32_t n_rounds(const Term& term) const {
    return context_.layout.n_rounds(context_.layout.traces[term.trace]);
  }

  // By term, its values on its cosets. Those of constraints are divided by what vanishes on D.
  std::vector<std::vector<Quartic>> values_on_cosets() {
    std::vector<BabyBear> divisors;
    const std::vector<BabyBear> points = coset_points(log_skip_, context_.params().max_degree);
    for (size_t i = 0; i < points.size(); i += size_t{1} << log_skip_) {
      divisors.push_back(inverse(power(points[i], 1U << log_skip_) - BabyBear::one()));
    }
    const std::vector<Quartic> totals = sumcheck_.first_round(context_.key.extension);
    std::vector<std::vector<Quartic>> values;
    auto first = totals.begin();
    for (const Term& term : terms_) {
      std::vector<Quartic>& own =
          values.emplace_back(first, first + (term.n_cosets() << log_skip_));
      first += std::ssize(own);
      for (size_t i = 0; term.role == kConstraints && i < own.size(); ++i) {
        own[i] = own[i] * divisors[i >> log_skip_];
      }
    }
    return values;
  }

  // Applies a linear function to each term's polynomial. `of_powers` has the function's value on
  // each power of the variable.
  std::vector<Quartic> apply(std::span<const std::vector<Quartic>> values,
                             std::span<const Quartic> of_powers) {
    std::map<uint32_t, std::vector<Quartic>> weights;
    std::vector<Quartic> results;
    for (size_t i = 0; i < terms_.size(); ++i) {
      const auto [entry, is_new] = weights.try_emplace(terms_[i].n_cosets());
      if (is_new) {
        entry->second =
            context_.key.on_cosets(entry->first).value_weights(of_powers.first(values[i].size()));
      }
      results.push_back(dot(values[i], entry->second));
    }
    return results;
  }

  // Sends each trace's share of the leaves' claims, and draws the terms' scales.
  void send_lookup_sums(std::span<const std::vector<Quartic>> values, const Polynomial& leaf_eq,
                        size_t n_powers) {
    const size_t n_traces = context_.traces.size();
    const size_t size = leaf_eq.size();
    std::vector<Quartic> sum_of_power;  // Over D, times `leaf_eq`.
    sum_of_power.reserve(n_powers);
    for (size_t k = 0; k < n_powers; ++k) {
      sum_of_power.push_back(leaf_eq[(size - k % size) % size] * BabyBear::from(1U << log_skip_));
    }
    const std::vector<Quartic> sums = apply(values, sum_of_power);
    proof_.numerator_sums.resize(n_traces);
    proof_.denominator_sums.resize(n_traces);
    for (size_t i = 0; i < terms_.size(); ++i) {
      Term& term = terms_[i];
      term.scale = inverse(surplus_[n_rounds(term)]);
      if (term.role == kCounts) proof_.numerator_sums[term.trace] = sums[i] * term.scale;
      if (term.role == kMessages) proof_.denominator_sums[term.trace] = sums[i] * term.scale;
    }
    for (size_t i = 0; i < n_traces; ++i) {
      context_.transcript.observe(proof_.numerator_sums[i]);
      context_.transcript.observe(proof_.denominator_sums[i]);
    }
    const std::vector<Quartic> mus = powers(context_.transcript.sample(), 3 * n_traces);
    for (Term& term : terms_) {
      term.scale *=
          mus[term.role == kConstraints ? 2 * n_traces + term.trace
                                        : 2 * term.trace + (term.role == kCounts ? 0 : 1)];
    }
  }

  void run_univariate_round() {
    const size_t size = size_t{1} << log_skip_;
    const uint32_t max_degree = context_.params().max_degree;
    const Interpolation& on_subgroup = context_.key.on_subgroup;
    // Leaves have a variable for each bit of a chunk's rows, and constraints one for them all.
    const Polynomial leaf_eq = on_subgroup.coefficients(eq_table(xi_.first(log_skip_)));
    Polynomial constraint_eq(2 * size);  // Times what vanishes on D.
    const Polynomial plain =
        on_subgroup.coefficients(lagrange_basis(log_skip_, xi_.empty() ? kOne : xi_[0]));
    for (size_t k = 0; k < size; ++k) {
      constraint_eq[k] = -plain[k];
      constraint_eq[size + k] = plain[k];
    }
    const size_t n_powers = std::max(1U, max_degree) * size;

    const std::vector<std::vector<Quartic>> values = values_on_cosets();
    send_lookup_sums(values, leaf_eq, n_powers);

    std::map<std::pair<bool, uint32_t>, std::vector<Quartic>> sums;
    for (size_t i = 0; i < terms_.size(); ++i) {
      std::vector<Quartic>& sum = sums[{terms_[i].role == kConstraints, terms_[i].n_cosets()}];
      sum.resize(values[i].size());
      const Multiplier scale = Multiplier::from(terms_[i].scale);
      for (size_t k = 0; k < sum.size(); ++k) sum[k] += values[i][k] * scale;
    }
    proof_.univariate_round.resize((max_degree + 1) * (size - 1) + 1);
    for (const auto& [kind, sum] : sums) {
      add_product(proof_.univariate_round, kind.first ? constraint_eq : leaf_eq,
                  context_.key.on_cosets(kind.second).coefficients(sum));
    }
    context_.transcript.observe_all(proof_.univariate_round);
    const Quartic challenge = point_.emplace_back(context_.transcript.sample());
    sumcheck_.bind_chunks(lagrange_basis(log_skip_, challenge));

    const std::vector<Quartic> claims = apply(values, powers(challenge, n_powers));
    const Quartic vanishing = power(challenge, size) - kOne;
    const Quartic at_challenge[] = {evaluate_coefficients(plain, challenge),
                                    evaluate_coefficients(leaf_eq, challenge)};
    for (size_t i = 0; i < terms_.size(); ++i) {
      const bool is_constraint = terms_[i].role == kConstraints;
      terms_[i].claim = is_constraint ? claims[i] * vanishing : claims[i];
      terms_[i].scale *= at_challenge[is_constraint ? 0 : 1];
    }
  }

  // A trace without rows left is multiplied by each further variable.
  void run_round(uint32_t round) {
    const Quartic& x = high_[round];
    const Quartic over_x = inverse(x);
    const std::vector<Quartic> totals = sumcheck_.next_round();
    auto total = totals.begin();
    std::vector<std::vector<Quartic>> values;     // By term with rows left, at 0, 1, 2, ...
    std::map<size_t, std::vector<Quartic>> sums;  // By degree.
    for (const Term& term : terms_) {
      if (n_rounds(term) == round) finished_ += bound_eq_ * term.scale * term.claim;
      if (n_rounds(term) <= round) continue;
      std::vector<Quartic>& own = values.emplace_back(total, total + term.degree);
      total += term.degree;
      own.insert(own.begin() + 1, own[0] + (term.claim - own[0]) * over_x);
      std::vector<Quartic>& sum = sums[term.degree];
      sum.resize(own.size());
      for (size_t k = 0; k < own.size(); ++k) sum[k] += own[k] * term.scale;
    }

    std::vector<Quartic>& message = proof_.rounds.emplace_back();
    for (uint32_t k = 1; k <= context_.params().max_degree + 1; ++k) {
      const Quartic at = from_integer(k);
      Quartic value{};
      for (const auto& [degree, sum] : sums) value += evaluate_values(sum, at);
      message.push_back(bound_eq_ * eq(x, at) * value + finished_ * at);
    }
    context_.transcript.observe_all(message);
    const Quartic challenge = point_.emplace_back(context_.transcript.sample());
    sumcheck_.bind(challenge);
    std::map<size_t, std::vector<Quartic>> weights;
    for (const auto& [degree, sum] : sums)
      weights[degree] = weights_of_values(degree + 1, challenge);
    for (size_t i = 0; i < values.size(); ++i)
      terms_[i].claim = dot(values[i], weights[terms_[i].degree]);
    bound_eq_ *= eq(x, challenge);
    finished_ *= challenge;
  }

  // For a large key this and the transcript each take milliseconds, while the device waits.
  std::future<void> start_check() const {
    constexpr size_t kLeastNodesForThread = 8192;
    if (!context_.rank.strategy().checks_traces) return {};
    size_t n_nodes = 0;
    for (const TraceLayout& trace : context_.layout.traces) n_nodes += trace.key->nodes.size();
    const std::launch policy = n_nodes < kLeastNodesForThread
                                   ? std::launch::deferred
                                   : std::launch::async | std::launch::deferred;
    return std::async(policy, [this] { require_constraints(); });
  }

  // The rounds took it for granted that the constraints hold. If they do not, this fails.
  void require_constraints() const {
    for (const Term& term : terms_) {
      if (term.role != kConstraints) continue;
      const TraceLayout& trace = context_.layout.traces[term.trace];
      const std::vector<Quartic> nodes =
          evaluate_nodes(context_.layout, trace, context_.traces[term.trace].public_values,
                         proof_.openings[term.trace], point_);
      const std::vector<Quartic> constraints =
          map_vector(trace.key->constraints, [&](uint32_t node) { return nodes[node]; });
      if (dot(constraints, term.weights) * surplus_[n_rounds(term)] != term.claim) {
        fail(ErrorCode::kUnsatisfied, "the trace of table {} breaks a constraint", trace.table + 1);
      }
    }
  }

  Context& context_;
  ZerocheckProof& proof_;
  uint32_t log_skip_;
  Point xi_;
  Point high_;  // Its coordinates for the bits of a chunk's index.
  std::vector<Term> terms_;
  shard::RowSumcheck sumcheck_;
  // A short trace's rows take the tallest one's first weights, which multiplies its sums by this
  // factor. It is indexed by the trace's number of rounds.
  std::vector<Quartic> surplus_;

  std::vector<Quartic> point_;
  Quartic bound_eq_ = kOne;
  Quartic finished_{};  // What the traces without rows left add to the claim.
};

}  // namespace

std::vector<Quartic> prove_zerocheck(Context& context, GkrClaim claim, ZerocheckProof& proof) {
  context.rank.begin_stage(Stage::kConstraints);
  while (claim.point.size() < context.layout.traces[0].log_lifted_rows) {
    claim.point.push_back(context.transcript.sample());
  }
  return Zerocheck(context, claim, context.transcript.sample(), proof).run();
}

}  // namespace gyre::swirl
