#include <algorithm>

#include "gyre/air/definition.hpp"
#include "gyre/base/bytes.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/math/packed/integers.hpp"
#include "gyre/swirl/format/codec.hpp"

namespace gyre::swirl {
namespace {

class Encoder {
 public:
  ByteWriter out;

  // Ranges go without their lengths.
  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

  template <class T>
  void list(const std::vector<T>& items) {
    out.count(items.size());
    put(items);
  }

  template <class T>
  void lists(const std::vector<std::vector<T>>& outer) {
    out.list(outer, [this](const std::vector<T>& items) { this->list(items); });
  }

 private:
  void put(BabyBear value) { out.u32(value.integer()); }
  void put(const Quartic& value) { put(value.coordinates); }
  void put(const std::vector<BabyBear>& values) { put_elements(values); }
  void put(const std::vector<Quartic>& values) { put_elements(values); }
  void put(const std::vector<Digest>& digests) { put_elements(digests); }
  template <class Range>
  void put(const Range& items) {
    for (const auto& item : items) put(item);
  }

  // Queried rows and their paths are nearly all of a proof, so they do not go word by word.
  template <class T>
  void put_elements(const std::vector<T>& items) {
    integers_.resize(std::span(items).size_bytes() / sizeof(BabyBear));
    packed::write_integers({reinterpret_cast<const BabyBear*>(items.data()), integers_.size()},
                           integers_.data());
    out.words(integers_);
  }

  std::vector<uint32_t> integers_;
};

class Decoder {
 public:
  ByteReader in;

  explicit Decoder(std::string_view bytes) : in(bytes) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }

  // A length that only the limits of the protocol bound.
  uint32_t count(std::string_view name, uint64_t least, uint64_t most) {
    const uint32_t value = in.u32();
    require_range(name, value, least, most);
    return value;
  }

  // Each T here takes as many bytes in a proof as in memory.
  template <class T>
  void exactly(std::vector<T>& items, uint64_t size) {
    require_room(size, sizeof(T));
    items.resize(size);
    get(items);
  }

  template <class T>
  void list(std::vector<T>& items) {
    exactly(items, in.u32());
  }

  // Only the first, that of the common columns, may be empty. Many would take more memory than
  // bytes.
  template <class T>
  void lists(std::vector<std::vector<T>>& outer) {
    for (uint32_t left = in.u32(); left > 0; --left) {
      list(outer.emplace_back());
      if (outer.size() > 1 && outer.back().empty()) fail_input("a part has no columns");
    }
  }

  void require_room(uint64_t n_items, size_t item_bytes) const {
    if (n_items > in.remaining() / item_bytes) {
      fail_input("it is cut short after {} bytes", in.position() + in.remaining());
    }
  }

 private:
  void get(BabyBear& value) {
    const uint32_t integer = in.u32();
    if (integer >= BabyBear::kModulus) {
      fail_input("the value before byte {} is not reduced", in.position());
    }
    value = BabyBear::from(integer);
  }
  void get(Quartic& value) { get(value.coordinates); }
  template <class Range>
  void get(Range& items) {
    for (auto& item : items) get(item);
  }
};

// No height, depth or number of rounds is above this, since the field has 31 bits.
constexpr uint32_t kMaxLog = 32;

void write_claims(Encoder& io, const Claims& tables) {
  io.out.count(tables.size());
  std::string presence((tables.size() + 7) / 8, '\0');
  for (size_t i = 0; i < tables.size(); ++i) {
    if (tables[i]) presence[i / 8] = static_cast<char>(presence[i / 8] | 1 << i % 8);
  }
  io.out.raw(presence);
  for (const std::optional<TableClaim>& claim : tables) {
    if (!claim) continue;
    io.out.u32(claim->log_rows);
    io.list(claim->cached_roots);
  }
  io.out.list(tables, [&](const std::optional<TableClaim>& claim) {
    io.list(claim ? claim->public_values : std::vector<BabyBear>());
  });
}

Claims read_claims(Decoder& io) {
  Claims tables(io.count("the number of tables", 1, air::kMaxTables));
  const std::string_view presence = io.in.raw((tables.size() + 7) / 8);
  for (size_t i = 0; i < 8 * presence.size(); ++i) {
    if ((presence[i / 8] >> i % 8 & 1) == 0) continue;
    if (i >= tables.size())
      fail_input("it says that table {} of {} is present", i + 1, tables.size());
    TableClaim& claim = tables[i].emplace();
    claim.log_rows = io.count("a table's log height", 0, BabyBear::kTwoAdicity);
    io.list(claim.cached_roots);
  }
  io.count("the number of lists of public values", tables.size(), tables.size());
  for (std::optional<TableClaim>& claim : tables) {
    if (claim) {
      io.list(claim->public_values);
    } else if (io.in.u32() != 0) {
      fail_input("an absent table has public values");
    }
  }
  return tables;
}

void write_gkr(Encoder& io, const GkrProof& gkr) {
  io(gkr.witness, gkr.root_denominator);
  io.out.list(gkr.layers, [&](const GkrLayer& layer) { io(layer.numerators, layer.denominators); });
  for (const GkrLayer& layer : gkr.layers) io(layer.rounds);
}

void read_gkr(Decoder& io, GkrProof& gkr) {
  io(gkr.witness, gkr.root_denominator);
  gkr.layers.resize(io.count("the number of layers of fractions", 0, kMaxLog));
  for (GkrLayer& layer : gkr.layers) io(layer.numerators, layer.denominators);
  for (size_t i = 0; i < gkr.layers.size(); ++i) io.exactly(gkr.layers[i].rounds, i);
}

void write_zerocheck(Encoder& io, const ZerocheckProof& zerocheck) {
  io.list(zerocheck.numerator_sums);
  io(zerocheck.denominator_sums);
  io.list(zerocheck.univariate_round);
  io.out.count(zerocheck.rounds.size());
  if (!zerocheck.rounds.empty()) io.out.count(zerocheck.rounds[0].size());
  io(zerocheck.rounds);
  for (const TableOpenings& openings : zerocheck.openings) io.lists(openings);
}

void read_zerocheck(Decoder& io, ZerocheckProof& zerocheck) {
  io.list(zerocheck.numerator_sums);
  io.exactly(zerocheck.denominator_sums, zerocheck.numerator_sums.size());
  io.list(zerocheck.univariate_round);
  zerocheck.rounds.resize(io.count("the number of rounds of the zerocheck", 0, kMaxLog));
  const uint32_t n_values = zerocheck.rounds.empty() ? 0 : io.in.u32();
  for (std::vector<Quartic>& values : zerocheck.rounds) io.exactly(values, n_values);
  zerocheck.openings.resize(zerocheck.numerator_sums.size());
  for (TableOpenings& openings : zerocheck.openings) io.lists(openings);
}

template <class Io, class Stacking>
void transfer_stacking(Io& io, Stacking& stacking) {
  io.list(stacking.univariate_round);
  io.list(stacking.rounds);
  io.lists(stacking.openings);
}

// The codec groups WHIR's messages by kind, where a proof groups them by round.
void write_whir_messages(Encoder& io, const WhirProof& whir) {
  const std::span<const WhirRound> committing(whir.rounds.data(), whir.rounds.size() - 1);
  io(whir.batching_witness);
  io.out.count(whir.rounds.size() * whir.rounds[0].folds.size());
  for (const WhirRound& round : whir.rounds) {
    for (const WhirFold& fold : round.folds) io(fold.values);
  }
  io.out.list(committing, [&](const WhirRound& round) { io(round.root); });
  for (const WhirRound& round : committing) io(round.outside_value);
  for (const WhirRound& round : whir.rounds) {
    for (const WhirFold& fold : round.folds) io(fold.witness);
  }
  for (const WhirRound& round : whir.rounds) io(round.query_witness);
}

void read_whir_messages(Decoder& io, WhirProof& whir) {
  io(whir.batching_witness);
  std::vector<WhirFold> folds(io.count("the number of WHIR's folds", 1, BabyBear::kTwoAdicity));
  for (WhirFold& fold : folds) io(fold.values);
  whir.rounds.resize(io.count("the number of WHIR's codewords", 0, folds.size() - 1) + 1);
  if (folds.size() % whir.rounds.size() != 0) fail_input("WHIR's rounds fold by unequal factors");
  const std::span<WhirRound> committing(whir.rounds.data(), whir.rounds.size() - 1);
  for (WhirRound& round : committing) io(round.root);
  for (WhirRound& round : committing) io(round.outside_value);
  for (size_t i = 0; i < folds.size(); ++i) {
    io(folds[i].witness);
    whir.rounds[i * whir.rounds.size() / folds.size()].folds.push_back(folds[i]);
  }
  for (WhirRound& round : whir.rounds) io(round.query_witness);
}

void write_whir_openings(Encoder& io, const WhirProof& whir) {
  const auto& trees = whir.rounds[0].openings;
  io.out.count(trees.size());
  io.out.count(trees[0].size());
  io.out.count(trees[0][0].path.size());
  for (const auto& tree : trees) io.out.count(tree[0].rows.size() >> whir.rounds[0].folds.size());
  for (const auto& tree : trees) {
    for (const QueryOpening& opening : tree) io(opening.rows);
  }
  for (const auto& tree : trees) {
    for (const QueryOpening& opening : tree) io(opening.path);
  }

  const auto later = std::span(whir.rounds).subspan(1);
  for (const WhirRound& round : later) {
    io.out.list(round.openings[0], [&](const QueryOpening& opening) { io(opening.rows); });
  }
  io.out.count(later.empty() ? 0 : later[0].openings[0][0].path.size());
  for (const WhirRound& round : later) {
    for (const QueryOpening& opening : round.openings[0]) io(opening.path);
  }
}

// Every opening has a path of one digest or more, which is what bounds their number.
void read_whir_openings(Decoder& io, WhirProof& whir) {
  const size_t log_fold = whir.rounds[0].folds.size();
  const uint64_t n_trees = io.count("the number of commitments", 1, UINT32_MAX);
  const uint32_t n_queries = io.count("a number of queries", 1, UINT32_MAX);
  const uint32_t depth = io.count("the depth of a tree", whir.rounds.size(), kMaxLog);
  io.require_room(n_trees * n_queries, sizeof(Digest));
  auto& trees = whir.rounds[0].openings;
  trees.assign(n_trees, std::vector<QueryOpening>(n_queries));
  std::vector<uint64_t> widths(n_trees);
  for (uint64_t& width : widths) width = io.in.u32();
  for (size_t i = 0; i < n_trees; ++i) {
    for (QueryOpening& opening : trees[i]) io.exactly(opening.rows, widths[i] << log_fold);
  }
  for (auto& tree : trees) {
    for (QueryOpening& opening : tree) io.exactly(opening.path, depth);
  }

  const auto later = std::span(whir.rounds).subspan(1);
  for (WhirRound& round : later) {
    round.openings.push_back(io.in.list([&] {
      QueryOpening opening;
      io.exactly(opening.rows, uint64_t{4} << log_fold);
      return opening;
    }));
    if (round.openings[0].empty()) fail_input("a round of WHIR has no queries");
  }
  const uint32_t second_depth = later.empty() ? 0 : depth - 1;
  io.count("the depth of the second tree", second_depth, second_depth);
  for (size_t i = 0; i < later.size(); ++i) {
    for (QueryOpening& opening : later[i].openings[0]) io.exactly(opening.path, second_depth - i);
  }
}

// Of the openings, which are nearly all of a large proof, and enough for the rest of most.
size_t likely_bytes(const Proof& proof) {
  size_t n_bytes = size_t{64} << 10;
  for (const TableOpenings& table : proof.zerocheck.openings) {
    for (const std::vector<Quartic>& part : table) n_bytes += std::span(part).size_bytes();
  }
  for (const WhirRound& round : proof.whir.rounds) {
    for (const std::vector<QueryOpening>& tree : round.openings) {
      for (const auto& [rows, path] : tree) {
        n_bytes += std::span(rows).size_bytes() + std::span(path).size_bytes();
      }
    }
  }
  return n_bytes + std::span(proof.whir.final_coefficients).size_bytes();
}

}  // namespace

std::string room_for(const Proof& proof) {
  std::string room;
  room.reserve(2 * likely_bytes(proof));
  room.resize(likely_bytes(proof));
  room.clear();
  return room;
}

std::string encode(const Proof& proof, std::string start) {
  start.reserve(start.size() + likely_bytes(proof));
  Encoder io;
  io.out = ByteWriter(std::move(start));
  io.out.u32(kCodecVersion);
  io(proof.common_root);
  write_claims(io, proof.tables);
  write_gkr(io, proof.gkr);
  write_zerocheck(io, proof.zerocheck);
  transfer_stacking(io, proof.stacking);
  write_whir_messages(io, proof.whir);
  write_whir_openings(io, proof.whir);
  io.list(proof.whir.final_coefficients);
  return io.out.take();
}

Proof decode_proof(std::string_view bytes) {
  Decoder io(bytes);
  if (const uint32_t version = io.in.u32(); version != kCodecVersion) {
    fail_input("it begins with {}, and version {} of OpenVM's codec begins with {}", version,
               kCodecVersion, kCodecVersion);
  }
  Proof proof;
  io(proof.common_root);
  proof.tables = read_claims(io);
  read_gkr(io, proof.gkr);
  read_zerocheck(io, proof.zerocheck);
  transfer_stacking(io, proof.stacking);
  read_whir_messages(io, proof.whir);
  read_whir_openings(io, proof.whir);
  io.list(proof.whir.final_coefficients);
  io.in.require_end();
  return proof;
}

}  // namespace gyre::swirl
