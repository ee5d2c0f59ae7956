// The claim is kept as Σ coefficient · weight over the polynomial's coefficients, which the next
// codeword needs anyway. A query then adds plain powers to the weights, and nothing is ever
// transformed to the hypercube's values.

#include <deque>

#include "gyre/shard/sumcheck/product_sumcheck.hpp"
#include "gyre/swirl/prover/context.hpp"

namespace gyre::swirl {
namespace {

struct Query {
  QueryOpening* opening = nullptr;
  const shard::Codeword* tree = nullptr;
  uint32_t leaf = 0;
  shard::Openings::Ticket rows;
  shard::Openings::Ticket path;
};

// The stacked columns' coefficients, batched by a challenge, and the weights that open them at the
// point.
shard::ProductSumcheck first_claim(Context& context, Point point) {
  std::vector<const shard::StackedMatrix*> matrices;
  size_t n_columns = 0;
  for (const CommittedPart* part : context.commitments) {
    n_columns += matrices.emplace_back(&part->matrix)->n_columns();
  }
  Planes coefficients = shard::combine_stacked(
      context.rank, matrices, powers(context.transcript.sample(), n_columns), context.key.message);
  std::vector<Quartic> bits = repeated_squares(point[0], context.params().log_skip);
  bits.insert(bits.end(), point.begin() + 1, point.end());
  return {context.rank, std::move(coefficients),
          shard::own_eq(context.rank, context.paging(), {kOne}, bits), context.paging()};
}

class Whir {
 public:
  Whir(Context& context, Point point, WhirProof& proof)
      : context_(context),
        rank_(context.rank),
        params_(context.params()),
        proof_(proof),
        sumcheck_(first_claim(context, point)) {
    for (const CommittedPart* part : context.commitments) trees_.push_back(&part->codeword);
  }

  void run() {
    for (uint32_t round = 0; round < params_.n_rounds(); ++round) run_round(round);

    rank_.begin_stage(Stage::kOpenings);
    request_openings();
    openings_.fetch(rank_, [this](std::span<const uint32_t> words) {
      for (const Query& query : queries_) {
        query.rows.read(words, query.opening->rows);
        query.path.read(words, query.opening->path);
      }
    });
  }

 private:
  // A pair's share of the round's polynomial is (c₀ + c₁X) · ((1 - X)w₀ + (2X - 1)w₁).
  WhirFold fold() {
    const auto [c0_w0, c0_w1, c1_w0, c1_w1] = sumcheck_.next_round();
    WhirFold fold{
        {c0_w1 + c1_w1, (c0_w1 + c1_w1 + c1_w1) * BabyBear::from(3) - c0_w0 - c1_w0 - c1_w0}};
    context_.transcript.observe_all(fold.values);
    fold.witness = context_.grind(params_.folding_pow_bits);
    const Quartic challenge = context_.transcript.sample();
    sumcheck_.bind({kOne, challenge}, {kOne - challenge, challenge + challenge - kOne});
    return fold;
  }

  // Returns the powers of the point outside the domain.
  Planes commit_next(uint32_t index, WhirRound& round) {
    rank_.begin_stage(Stage::kWhirTrees);
    const ConstPlanesView coefficients = sumcheck_.values().view();
    const ConstMatrixView planes = coefficients.as_matrix(0, floor_log2(coefficients.size));
    shard::Table encoded = shard::Codeword::encode(
        rank_, planes, params_.log_codeword_size(index + 1), params_.log_fold);
    codewords_.emplace_back(rank_, std::move(encoded), params_.log_fold,
                            [this] { request_openings(); });
    round.root = codewords_.back().root();
    context_.transcript.observe_all(round.root);
    std::vector<BitWeights> factors;
    for (const Quartic& square : repeated_squares(context_.transcript.sample(), planes.log_rows)) {
      factors.push_back({kOne, square});
    }
    Planes outside = shard::tensor(rank_, std::array{kOne}, factors);
    round.outside_value = shard::join_planes(
        shard::dot_columns(rank_, std::array{ColumnDot{planes, outside.view()}}), 0, 1);
    context_.transcript.observe(round.outside_value);
    return outside;
  }

  // Returns the points of the folded domain that they stand for.
  std::vector<BabyBear> draw_queries(uint32_t index, WhirRound& round) {
    const uint32_t log_leaves = params_.log_codeword_size(index) - params_.log_fold;
    const BabyBear generator = root_of_unity(log_leaves);
    std::vector<BabyBear> points;
    for (size_t query = 0; query < params_.n_queries[index]; ++query) {
      const uint32_t leaf = context_.transcript.sample_bits(log_leaves);
      points.push_back(power(generator, leaf));
      for (size_t i = 0; i < trees_.size(); ++i) {
        queries_.push_back({&round.openings[i][query], trees_[i], leaf});
      }
    }
    return points;
  }

  // Hundreds of queries take a tenth of a millisecond, which the next tree's hashing hides.
  void request_openings() {
    for (; n_requested_ < queries_.size(); ++n_requested_) {
      Query& query = queries_[n_requested_];
      query.rows = query.tree->request_rows(openings_, query.leaf);
      query.path = query.tree->request_path(openings_, query.leaf);
    }
  }

  void run_round(uint32_t index) {
    WhirRound& round = proof_.rounds[index];
    const bool is_last = index + 1 == params_.n_rounds();
    while (round.folds.size() < params_.log_fold) round.folds.push_back(fold());
    Planes outside;
    if (is_last) {
      proof_.final_coefficients =
          shard::download(rank_, std::array<ConstPlanesView, 1>{sumcheck_.values().view()});
      context_.transcript.observe_all(proof_.final_coefficients);
    } else {
      outside = commit_next(index, round);
    }
    rank_.begin_stage(Stage::kGrinding);
    round.query_witness = context_.grind(params_.query_pow_bits);
    rank_.begin_stage(Stage::kWhirFolding);
    const std::vector<BabyBear> points = draw_queries(index, round);
    const std::vector<Quartic> gammas = powers(context_.transcript.sample(), points.size() + 2);
    if (is_last) return;

    Planes& weights = sumcheck_.weights();
    shard::LinearCombination terms;
    terms.add(weights.view(), kOne);
    terms.add(outside.view(), gammas[1]);
    weights = shard::combine(rank_, terms, weights.size());
    shard::add_powers(rank_, points, std::span(gammas).subspan(2), weights);
    trees_ = {&codewords_.back()};
  }

  Context& context_;
  shard::Rank& rank_;
  const Params& params_;
  WhirProof& proof_;

  shard::ProductSumcheck sumcheck_;            // Its values are the polynomial's coefficients.
  std::vector<const shard::Codeword*> trees_;  // Those that this round queries.
  // Openings are not observed, so they all come back at the end.
  std::deque<shard::Codeword> codewords_;
  shard::Openings openings_{rank_};
  std::vector<Query> queries_;
  size_t n_requested_ = 0;
};

}  // namespace

void outline_whir(const Layout& layout, WhirProof& proof) {
  const Params& params = layout.params();
  std::vector<uint32_t> widths = map_vector(
      layout.commitments, [](const CommitmentLayout& commitment) { return commitment.width; });
  for (uint32_t round = 0; round < params.n_rounds(); ++round, widths = {4}) {
    auto& trees = proof.rounds.emplace_back().openings;
    for (const size_t width : widths) {
      trees.emplace_back(
          params.n_queries[round],
          QueryOpening{std::vector<BabyBear>(width << params.log_fold),
                       std::vector<Digest>(params.log_codeword_size(round) - params.log_fold)});
    }
  }
}

void prove_whir(Context& context, Point point, WhirProof& proof) {
  context.rank.begin_stage(Stage::kGrinding);
  proof.batching_witness = context.grind(context.params().batching_pow_bits);
  context.rank.begin_stage(Stage::kWhirFolding);
  Whir(context, point, proof).run();
}

}  // namespace gyre::swirl
