// "Bits" are the log of a forger's work, and so minus the log of their chance for each hash.

#include "gyre/circle/security.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "gyre/circle/statement.hpp"
#include "gyre/math/circle.hpp"

namespace gyre::circle {
namespace {

constexpr double kModulus = M31::kModulus;

// The bits of a round in which this many of the field's challenges let a false claim through.
double bits_against(double n_bad_challenges) {
  return 4 * std::log2(kModulus) - std::log2(n_bad_challenges);
}

// Blake2s-M31 reduces each word, so two words end in the zeros of each residue, and three give 0.
double grinding_bits(Hash hash, uint32_t n_bits) {
  if (!traits_of(hash).reduces() || n_bits == 0) return n_bits;
  return 32 - std::log2(2 * std::ceil(kModulus / std::exp2(n_bits)) + 1);
}

// The bits that it takes to pass every query with a word that is right on this share of the domain.
double query_bits(const Settings& settings, double agreement) {
  return grinding_bits(settings.hash, settings.pow_bits) -
         settings.n_queries * std::log2(std::min(agreement, 1.0));
}

// The share of the domain on which false samples' quotient can be made to match a codeword.
double free_agreement(const Settings& settings, const ProofSize& size) {
  const double n_points =
      std::exp2(size.log_rows) + std::max(static_cast<double>(size.most_samples), 2.0);
  return n_points / std::exp2(size.log_rows + settings.log_blowup);
}

// Stirling's upper bound.
double log_binomial(double n, double k) {
  if (k == n) return 0;
  return k * std::log2(n / k) + (n - k) * std::log2(n / (n - k)) -
         std::log2(2 * std::numbers::pi * k * (n - k) / n) / 2;
}

// A forger commits to a word that is close to many polynomials, and draws sample points until one
// of those has the value that they need there. Closer polynomials pass more queries but are fewer,
// so the cheapest attack is where the two costs meet.
double list_attack_bits(const Settings& settings, uint32_t log_rows) {
  const double n_rows = std::exp2(log_rows);
  const double n_points = std::exp2(log_rows + settings.log_blowup);
  const auto drawing_bits = [&](double n_matched) {
    // Each point past n_rows + 1 is a condition. In the best word, the first is that the points add
    // up to a given one, which is far likelier than that two values are equal.
    const double n_conditions = n_matched - n_rows - 1;
    const double rarity_bits =
        n_conditions == 0 ? 0 : std::log2(n_points) + (n_conditions - 1) * std::log2(kModulus);
    return bits_against(1) + rarity_bits - log_binomial(n_points, n_matched);
  };
  double easy = n_rows;  // The most points for which the queries cost more than the drawing.
  double hard = n_points;
  while (hard - easy > 1) {
    const double middle = std::floor((easy + hard) / 2);
    (drawing_bits(middle) <= query_bits(settings, middle / n_points) ? easy : hard) = middle;
  }
  const double at_hard = std::max(drawing_bits(hard), query_bits(settings, hard / n_points));
  return std::min(query_bits(settings, easy / n_points), at_hard);
}

double conjectured_query_bits(const Settings& settings, const ProofSize& size) {
  double bits = query_bits(settings, free_agreement(settings, size));
  // A word on a smaller domain can be lifted, or be one of FRI's layers.
  for (uint32_t log_rows = 0; log_rows <= size.log_rows; ++log_rows) {
    bits = std::min(bits, list_attack_bits(settings, log_rows));
  }
  return bits;
}

// How far a proof of soundness decodes the columns.
struct Decoding {
  double agreement;        // Words that match a codeword on no more than this share are far.
  double list_size;        // The codewords that a word can be close to.
  double n_bad_additions;  // The challenges that bring a sum of two far words close.
};

// The bits of the weakest round before the queries. FRI's folds add up fewer words than its
// batching does.
double challenge_bits(const ProofSize& size, double list_size, double n_bad_batchings) {
  const double n_rows = std::exp2(size.log_rows);
  const double n_bad_points = 3 * (n_rows + static_cast<double>(size.most_samples)) + n_rows;
  const double n_roots = std::max(
      {n_bad_points, static_cast<double>(size.n_constraints), std::exp2(size.log_lookup_attacks)});
  return bits_against(std::max(list_size * n_roots, n_bad_batchings));
}

// The bounds of Ben-Sasson, Carmon, Haböck, Kopparty and Saraf, at the distances that
// ethereum/soundcalc takes: half the code's, and a little short of Johnson's.
double proven_bits(const Settings& settings, const ProofSize& size) {
  const double rate = free_agreement(settings, size);
  if (rate >= 1) return grinding_bits(settings.hash, settings.pow_bits);
  const double n_points = std::exp2(size.log_rows + settings.log_blowup);
  const Decoding unique{(1 + rate) / 2, 1, (1 - rate) / 2 * n_points + 1};

  const double root = std::sqrt(rate);
  const double gap = std::max(rate / 20, root / 100);
  const double m = std::max(std::ceil(root / (2 * gap)), 3.0) + 0.5;
  const double distance = 1 - root - gap;
  const Decoding list{
      root + gap, 1 / (2 * gap * root),
      (2 * std::pow(m, 5) + 3 * m * distance * rate) * n_points / (3 * rate * root) + m / root};

  const auto bits_of = [&](const Decoding& decoding) {
    const double n_bad = static_cast<double>(size.n_quotients - 1) * decoding.n_bad_additions;
    return std::min(query_bits(settings, decoding.agreement),
                    challenge_bits(size, decoding.list_size, n_bad));
  };
  return std::max(bits_of(unique), bits_of(list));
}

// Stwo adds a quotient for a column with exactly two samples, to show that it repeats.
template <class Trees, class CountSamples>
void count_quotients(ProofSize& size, const Trees& trees, CountSamples n_samples_of) {
  uint64_t n_quotients = 0;
  for (const auto& tree : trees) {
    for (const auto& column : tree) {
      const uint64_t n_samples = n_samples_of(column);
      n_quotients += n_samples == 2 ? 3 : n_samples;
      size.most_samples = std::max(size.most_samples, n_samples);
    }
  }
  size.n_quotients = std::max(size.n_quotients, n_quotients);
}

}  // namespace

ProofSize size_of(const StarkLayout& layout) {
  ProofSize size{.log_rows = layout.log_lifted_rows};
  count_quotients(size, layout.trees, [](const ColumnShape& column) { return column.mask.size(); });
  for (const Component& component : layout.components) {
    size.n_constraints +=
        component.table->constraints.size() + component.helpers.size() + component.batches.size();
  }
  if (layout.is_hiding()) ++size.n_constraints;
  if (layout.has_lookups()) {
    size.log_lookup_attacks = std::log2(static_cast<double>(n_lookup_values(layout))) -
                              grinding_bits(layout.settings.hash, lookup_grinding_bits(layout));
  }
  return size;
}

ProofSize size_of(const Shape& shape) {
  const Settings& settings = shape.settings;
  uint32_t log_leaves = settings.log_lifting.value_or(settings.log_blowup);
  for (const TableHeight& table : shape.tables) {
    log_leaves = std::max(log_leaves, table.log_rows + settings.log_blowup);
  }
  return {.log_rows = log_leaves - std::min(log_leaves, settings.log_blowup)};
}

ProofSize size_of(const Proof& proof) {
  ProofSize size = size_of(proof.shape);
  count_quotients(size, proof.stark.samples, [](const auto& samples) { return samples.size(); });
  return size;
}

Security security_of(const Settings& settings, const ProofSize& size) {
  const double n_bad_batchings =
      static_cast<double>(size.n_quotients) * std::exp2(size.log_rows + settings.log_blowup);
  const double bits =
      std::min(conjectured_query_bits(settings, size), challenge_bits(size, 1, n_bad_batchings));
  return {static_cast<uint32_t>(bits),
          static_cast<uint32_t>(std::min(bits, proven_bits(settings, size)))};
}

uint32_t enough_queries(Settings settings, const ProofSize& size) {
  constexpr uint32_t kStandard = Settings{}.n_queries;
  const auto is_too_few = [&](uint32_t n_queries) {
    settings.n_queries = n_queries;
    return conjectured_query_bits(settings, size) < kTargetSecurityBits;
  };
  const auto counts = std::views::iota(kStandard, kMaxQueries + 1);
  const auto enough = std::ranges::partition_point(counts, is_too_few);
  return enough == counts.end() ? kStandard : *enough;
}

uint32_t Settings::security_bits() const {
  validate();
  require_number_of_queries();
  const ProofSize tallest{.log_rows = kMaxLogDomainSize - log_blowup};
  return static_cast<uint32_t>(std::min(conjectured_query_bits(*this, tallest), bits_against(1)));
}

}  // namespace gyre::circle
