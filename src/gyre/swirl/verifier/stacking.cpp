// Reduces the openings of the tables' columns to one opening of each stacked column.

#include "gyre/swirl/polynomials.hpp"
#include "gyre/swirl/verifier/stages.hpp"

namespace gyre::swirl {
namespace {

// The weight that a column's opening at `opened` gives to its cell at `cell`, plus `mix` times the
// weight that the opening of the next row gives to it.
Quartic row_weight(const Layout& layout, const TraceLayout& trace, Point opened, Point cell,
                   const Quartic& mix) {
  const uint32_t n_bits = layout.n_rounds(trace);
  const uint32_t log_low = trace.log_rows - n_bits;
  const Quartic low = own_coordinate(trace, opened[0]);
  Quartic same = subgroup_eq(log_low, cell[0], low);

  // Adding one to a row's number: either the carry is still on its way up, or it has stopped.
  const Quartic stepped = low * root_of_unity(log_low);
  Quartic carrying = subgroup_eq(log_low, cell[0], kOne) * subgroup_eq(log_low, stepped, kOne);
  Quartic stopped = subgroup_eq(log_low, cell[0], stepped) - carrying;
  for (uint32_t i = 1; i <= n_bits; ++i) {
    const Quartic unchanged = eq(cell[i], opened[i]);
    same *= unchanged;
    stopped = stopped * unchanged + carrying * cell[i] * (kOne - opened[i]);
    carrying *= (kOne - cell[i]) * opened[i];
  }
  // A short trace is spread out, and the cells between its rows have no weight.
  const Quartic is_row = subgroup_eq(trace.log_lifted_rows - trace.log_rows,
                                     power(cell[0], uint64_t{1} << log_low), kOne);
  return is_row * (trace.key->reads_next ? same + mix * (stopped + carrying) : same);
}

}  // namespace

std::vector<Quartic> verify_stacking(Transcript& transcript, const Layout& layout,
                                     const Proof& proof, Point trace_point) {
  const StackingProof& stacking = proof.stacking;
  const Quartic mix = transcript.sample();
  Sumcheck sumcheck{evaluate_coefficients(stacked_openings(layout, proof.zerocheck.openings), mix)};
  sumcheck.bind_subgroup(transcript, stacking.univariate_round, layout.params().log_skip,
                         "the stacked columns do not add up to the opened values");
  for (const auto& values : stacking.rounds) sumcheck.bind_bit(transcript, values);
  for (const auto& values : stacking.openings) transcript.observe_all(values);

  const Quartic column_step = mix * mix;
  Quartic column_mix = kOne;
  Quartic total{};
  for (size_t i = 0; i < layout.commitments.size(); ++i) {
    for (const StackedPart& part : layout.commitments[i].parts) {
      const TraceLayout& trace = layout.traces[part.trace];
      const Quartic weight = row_weight(layout, trace, trace_point, sumcheck.point, mix);
      const Point place = Point(sumcheck.point).subspan(1 + layout.n_rounds(trace));
      for (uint32_t column = 0; column < trace.key->widths[part.part]; ++column) {
        const uint64_t block = (part.first_cell >> trace.log_lifted_rows) + column;
        total +=
            column_mix * weight * eq(place, block) * stacking.openings[i][block >> place.size()];
        column_mix *= column_step;
      }
    }
  }
  expect(total == sumcheck.sum, "the stacked columns do not hold the opened values");
  return sumcheck.point;
}

}  // namespace gyre::swirl
