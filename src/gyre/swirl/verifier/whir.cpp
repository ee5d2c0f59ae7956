// WHIR shows that the committed columns are close to polynomials with the opened values. Its claim
// is a weighted sum of one polynomial's values at a growing list of points. Each fold binds the
// polynomial's lowest variable, until the polynomial is small enough to send.

#include "gyre/swirl/verifier/stages.hpp"

namespace gyre::swirl {
namespace {

// The polynomial as a univariate one at `point`, times `weight`.
struct Term {
  Quartic weight;
  Quartic point;
};

// All of a tree's queries climb it together, since hashes are much faster side by side. The
// openings have the sizes that the layout gives them.
void expect_openings(std::span<const QueryOpening> openings, uint32_t log_fold,
                     std::span<const uint32_t> leaves, const Digest& root) {
  std::vector<std::span<const BabyBear>> rows;
  for (const QueryOpening& opening : openings) {
    const size_t width = opening.rows.size() >> log_fold;
    for (size_t row = 0; row >> log_fold == 0; ++row) {
      rows.push_back(std::span(opening.rows).subspan(row * width, width));
    }
  }
  std::vector<Digest> nodes = hash_rows(rows);
  for (uint32_t level = 0; level < log_fold; ++level) nodes = hash_pairs(nodes);
  for (size_t level = 0; !openings.empty() && level < openings[0].path.size(); ++level) {
    std::vector<Digest> children(2 * nodes.size());
    for (size_t query = 0; query < nodes.size(); ++query) {
      const size_t side = leaves[query] >> level & 1;
      children[2 * query + side] = nodes[query];
      children[2 * query + 1 - side] = openings[query].path[level];
    }
    nodes = hash_pairs(children);
  }
  for (const Digest& node : nodes) expect(node == root, "a queried row is not in its tree");
}

// The codeword on a query's coset: the columns of all the trees, each times its factor.
std::vector<Quartic> combine_columns(const WhirRound& round, size_t query,
                                     std::span<const Quartic> factors) {
  std::vector<Quartic> values(size_t{1} << round.folds.size());
  for (const std::vector<QueryOpening>& tree : round.openings) {
    const std::vector<BabyBear>& rows = tree[query].rows;
    const size_t width = rows.size() / values.size();
    for (size_t i = 0; i < values.size(); ++i)
      values[i] += dot(factors.first(width), rows, i * width, 1);
    factors = factors.subspan(width);
  }
  return values;
}

// From the values at `first` times each root of unity of their number, in order.
Quartic fold_coset(std::vector<Quartic> values, BabyBear first, Point challenges) {
  const BabyBear half = inverse_power_of_two(1);
  BabyBear inverse_first = inverse(first);
  BabyBear inverse_step = inverse(root_of_unity(static_cast<uint32_t>(challenges.size())));
  for (const Quartic& challenge : challenges) {
    const size_t size = values.size() / 2;
    BabyBear inverse_x = inverse_first;
    for (size_t i = 0; i < size; ++i, inverse_x = inverse_x * inverse_step) {
      const Quartic odd = (values[i] - values[size + i]) * inverse_x;
      values[i] = (values[i] + values[size + i] + challenge * odd) * half;
    }
    values.resize(size);
    inverse_first = inverse_first * inverse_first;
    inverse_step = inverse_step * inverse_step;
  }
  return values[0];
}

std::vector<Digest> commitment_roots(const Layout& layout, const Proof& proof) {
  std::vector<Digest> roots{proof.common_root};
  for (const TraceLayout& trace : layout.traces) {
    const std::vector<Digest>& cached = claim_of(proof, trace).cached_roots;
    if (const auto& preprocessed = trace.key->preprocessed) roots.push_back(preprocessed->root);
    roots.insert(roots.end(), cached.begin(), cached.end());
  }
  return roots;
}

class WhirVerifier {
 public:
  WhirVerifier(Transcript& transcript, const Layout& layout, const Proof& proof,
               Point stacked_point)
      : transcript_(transcript),
        params_(layout.params()),
        whir_(proof.whir),
        roots_(commitment_roots(layout, proof)),
        opened_point_(repeated_squares(stacked_point[0], params_.log_skip)) {
    opened_point_.insert(opened_point_.end(), stacked_point.begin() + 1, stacked_point.end());
  }

  void batch_columns(std::span<const std::vector<Quartic>> openings) {
    expect_witness(transcript_, params_.batching_pow_bits, whir_.batching_witness,
                   "the proof of work for batching is wrong");
    std::vector<Quartic> values;
    for (const auto& part : openings) values.insert(values.end(), part.begin(), part.end());
    const Quartic mix = transcript_.sample();
    column_factors_ = powers(mix, values.size());
    sum_ = evaluate_coefficients(values, mix);
  }

  void verify_round(uint32_t index) {
    const WhirRound& round = whir_.rounds[index];
    std::vector<Quartic> challenges;
    challenges.reserve(round.folds.size());
    for (const WhirFold& fold : round.folds) challenges.push_back(bind(fold));

    const bool is_last = index + 1 == params_.n_rounds();
    Quartic outside_point{};
    if (is_last) {
      transcript_.observe_all(whir_.final_coefficients);
    } else {
      transcript_.observe_all(round.root);
      outside_point = transcript_.sample();
      transcript_.observe(round.outside_value);
    }
    expect_witness(transcript_, params_.query_pow_bits, round.query_witness,
                   "the proof of work for queries is wrong");
    const uint32_t log_size = params_.log_codeword_size(index);
    std::vector<uint32_t> leaves(params_.n_queries[index]);
    for (uint32_t& leaf : leaves) leaf = transcript_.sample_bits(log_size - params_.log_fold);

    const Quartic mix = transcript_.sample();
    Quartic weight = mix;
    if (!is_last) add_term({weight, outside_point}, round.outside_value);
    for (size_t tree = 0; tree < roots_.size(); ++tree) {
      expect_openings(round.openings[tree], params_.log_fold, leaves, roots_[tree]);
    }
    for (size_t query = 0; query < leaves.size(); ++query) {
      const BabyBear first = power(root_of_unity(log_size), leaves[query]);
      weight *= mix;
      add_term({weight, Quartic::from(power(first, uint64_t{1} << params_.log_fold))},
               fold_coset(combine_columns(round, query, column_factors_), first, challenges));
    }
    roots_ = {round.root};
    column_factors_ = {quartic_basis(0), quartic_basis(1), quartic_basis(2), quartic_basis(3)};
  }

  void verify_final_polynomial() const {
    const std::vector<Quartic>& coefficients = whir_.final_coefficients;
    const std::vector<Quartic> weights = eq_table(Point(opened_point_).subspan(n_bound_));
    Quartic total{};
    for (size_t i = 0; i < weights.size(); ++i) total += weights[i] * coefficients[i];
    total *= opened_weight_;
    for (const Term& term : terms_) {
      total += term.weight * evaluate_coefficients(coefficients, term.point);
    }
    expect(total == sum_, "the final polynomial does not agree with the queries and openings");
  }

 private:
  Quartic bind(const WhirFold& fold) {
    transcript_.observe_all(fold.values);
    expect_witness(transcript_, params_.folding_pow_bits, fold.witness,
                   "the proof of work for folding is wrong");
    const Quartic challenge = transcript_.sample();
    sum_ = evaluate_round(sum_, fold.values, challenge);
    // A column's cells are the polynomial's coefficients, whose weights 1 - u and u come to
    // 1 - 2u and u on its values.
    const Quartic u = opened_point_[n_bound_++];
    opened_weight_ *= interpolate(kOne - u - u, u, challenge);
    for (Term& term : terms_) {
      term = {term.weight * eq(term.point, challenge), term.point * term.point};
    }
    return challenge;
  }

  void add_term(const Term& term, const Quartic& value) {
    terms_.push_back(term);
    sum_ += term.weight * value;
  }

  Transcript& transcript_;
  const Params& params_;
  const WhirProof& whir_;
  // Of the trees that the next round queries.
  std::vector<Digest> roots_;
  std::vector<Quartic> column_factors_;

  // `sum_` is the stacking's opening times `opened_weight_`, plus the terms.
  std::vector<Quartic> opened_point_;
  size_t n_bound_ = 0;
  Quartic opened_weight_ = kOne;
  std::vector<Term> terms_;
  Quartic sum_{};
};

}  // namespace

void verify_whir(Transcript& transcript, const Layout& layout, const Proof& proof,
                 Point stacked_point) {
  WhirVerifier verifier(transcript, layout, proof, stacked_point);
  verifier.batch_columns(proof.stacking.openings);
  for (uint32_t round = 0; round < layout.params().n_rounds(); ++round) {
    verifier.verify_round(round);
  }
  verifier.verify_final_polynomial();
}

}  // namespace gyre::swirl
