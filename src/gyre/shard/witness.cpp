#include "gyre/shard/witness.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"

namespace gyre::shard {
namespace {

using witness::BoundArray;
using witness::Fault;
using witness::Opcode;
using witness::RowFrame;

// Ops::import overlaps its copies but wants columns, so only the last few words are written.
void upload(Ops& ops, std::span<const uint32_t> words, uint32_t* to) {
  constexpr uint32_t kLogRun = 12;
  constexpr size_t kRun = size_t{1} << kLogRun;
  const size_t n_runs = words.size() / kRun;
  if (n_runs != 0) {
    const TraceView runs{.data = words.data(),
                         .n_rows = kRun,
                         .n_columns = n_runs,
                         .order = RowOrder::kStored,
                         .known_canonical = true};
    ops.import(runs, {to, kRun, static_cast<uint32_t>(n_runs), kLogRun}, [](uint32_t, uint32_t) {},
               {});
  }
  ops.write(words.subspan(n_runs * kRun), to + n_runs * kRun);
}

// Sets each record of array 1 to the sum of the words of array 0's.
witness::Program summing_program(uint32_t n_terms) {
  witness::Function sum{.instructions = {{Opcode::kRow}, {Opcode::kConstant, {1}}, {}}};
  uint32_t total = 2;
  for (uint32_t term = 0; term < n_terms; ++term, total += 2) {
    sum.instructions.push_back({Opcode::kRead, {0, term}, {0, 1}});
    sum.instructions.push_back({Opcode::kAdd, {}, {total, total + 1}});
  }
  sum.instructions.push_back({Opcode::kWrite, {1, 0}, {0, 1, total}});
  return witness::Program({&sum, 1});
}

Region region_of(std::span<uint32_t> words) { return {words.data(), words.size(), {1, 1}, {0, 0}}; }

// Each rank makes an equal share of the words, and sends that to all. `make(parts)` is given some
// words of every rank's share, and fills this rank's.
template <class Make>
void make_in_shares(Rank& rank, const Buffer<uint32_t>& words, Make make) {
  const uint32_t n_ranks = rank.n_ranks();
  const size_t share = words.size() / n_ranks;
  const size_t batch = std::max<size_t>(1, rank.ops().batch_bytes() / sizeof(uint32_t) / n_ranks);
  rank.for_each_batch(share, batch, [&](size_t first, size_t count) {
    std::vector<std::span<uint32_t>> parts;
    while (parts.size() < n_ranks)
      parts.emplace_back(words.data() + parts.size() * share + first, count);
    make(parts);
    std::vector<Group::Send> sends;
    std::vector<Group::Receive> receives;
    for (uint32_t peer = 0; peer < n_ranks; ++peer) {
      if (peer == rank.index()) continue;
      sends.push_back({peer, region_of(parts[rank.index()])});
      receives.push_back({peer, region_of(parts[peer])});
    }
    rank.exchange(sends, receives);
  });
}

// Replaces each word by its sum over the ranks.
void add_up(Rank& rank, const Buffer<uint32_t>& words, uint64_t* fault) {
  const witness::Program program = summing_program(rank.n_ranks());
  make_in_shares(rank, words, [&](std::span<const std::span<uint32_t>> parts) {
    const size_t count = parts[0].size();
    const Buffer<uint32_t> terms(rank.ops().pool(), parts.size() * count);
    std::vector<Group::Send> sends;
    std::vector<Group::Receive> receives;
    for (uint32_t peer = 0; peer < parts.size(); ++peer) {
      sends.push_back({peer, region_of(parts[peer])});
      receives.push_back({peer, region_of({terms.data() + peer * count, count})});
    }
    rank.exchange(sends, receives);
    const auto n_rows = static_cast<uint32_t>(count);
    const BoundArray arrays[] = {{terms.data(), 1, count, n_rows},
                                 {parts[rank.index()].data(), 1, 0, n_rows}};
    rank.ops().write_rows({program.code(), arrays, {}, {0, 0, n_rows, true, {}, fault}});
  });
}

// The ranks' link is faster than the host's, so a long array crosses that only once.
void upload_together(Rank& rank, std::span<const uint32_t> given, const Buffer<uint32_t>& words) {
  Ops& ops = rank.ops();
  if (rank.n_ranks() == 1 || 4 * words.size() >> rank.strategy().log_least_leg_words == 0) {
    return upload(ops, given, words.data());
  }
  make_in_shares(rank, words, [&](std::span<const std::span<uint32_t>> parts) {
    const std::span<uint32_t> own = parts[rank.index()];
    const size_t first = std::min<size_t>(own.data() - words.data(), given.size());
    const size_t count = std::min(own.size(), given.size() - first);
    upload(ops, given.subspan(first, count), own.data());
    ops.clear(own.data() + count, own.size() - count);
  });
}

Table write_table(Rank& rank, const witness::Table& table, std::span<const BoundArray> arrays,
                  Cut cut, RowFrame frame) {
  const witness::Code& code = table.program.code();
  Table values(rank, code.n_columns, table.log_rows, cut);
  const uint32_t log_block = table.log_rows - cut.log_blocks();
  // Every rank has all the rows of a table that is not split.
  frame.has_effects = frame.has_effects && (cut.log_ranks != 0 || rank.index() == 0);
  for (uint32_t turn = 0; turn < cut.n_turns(); ++turn) {
    rank.for_each_slice(code.n_columns + 1, log_block, [&](Block slice) {
      const uint32_t log_rows = log_block - slice.log_count;
      frame.first_row = cut.block(rank.index(), turn).part(slice).index << log_rows;
      frame.n_rows = 1U << log_rows;
      if (code.n_columns != 0) frame.out = slice.of(values.own_block(turn));
      rank.ops().write_rows({code, arrays, table.parameters, frame});
    });
    rank.ops().spill_pool().page_out();
  }
  return values;
}

Buffer<uint64_t> empty_fault(Ops& ops) {
  Buffer<uint64_t> fault(ops.pool(), 1);
  ops.write(words_of(std::array{RowFrame::kNoFault}), reinterpret_cast<uint32_t*>(fault.data()));
  return fault;
}

std::string describe(const witness::Witness& witness, const witness::Table& table, Fault fault) {
  switch (fault.cause) {
    case Fault::Cause::kNoRecord:
      return "an index lies outside " + quote(witness.arrays[table.arrays[fault.subject]].name);
    case Fault::Cause::kDivisor: return "it divides by zero";
    case Fault::Cause::kTooWide: return "a value has too many bits";
    case Fault::Cause::kNotCanonical:
      return fmt::format("the value of column {} is not below the modulus", fault.subject);
    default: return "a value that must not be zero is";
  }
}

}  // namespace

size_t capacity_of(const witness::Array& array) {
  constexpr size_t kLeastRecords = 16;  // The most ranks, so that they have equal shares.
  return std::bit_ceil(std::max<size_t>(array.n_records, kLeastRecords));
}

struct WitnessWriter::DeviceArray {
  Buffer<uint32_t> words;
  BoundArray bound{};
  bool is_complete = false;  // Otherwise it has only this rank's counts and writes.
};

WitnessWriter::WitnessWriter(Rank& rank, const witness::Witness& witness)
    : rank_(rank),
      witness_(witness),
      arrays_(witness.arrays.size()),
      last_users_(witness.arrays.size()),
      fault_(empty_fault(rank.ops())) {
  for (size_t i = 0; i < witness.tables.size(); ++i) {
    const witness::Table& table = witness.tables[i];
    for (size_t k = 0; k < table.program.code().arrays.size(); ++k)
      last_users_[table.arrays[k]] = i;
  }
}

// The caller's records stay together, since rows read them far apart. The others lie word by word,
// since neighbouring rows write neighbouring records.
auto WitnessWriter::bring(uint32_t index, bool is_read) -> std::shared_ptr<DeviceArray> {
  Ops& ops = rank_.ops();
  std::shared_ptr<DeviceArray>& array = arrays_[index];
  if (!array) {
    const witness::Array& given = witness_.arrays[index];
    const size_t capacity = capacity_of(given);
    array = std::make_shared<DeviceArray>(Buffer<uint32_t>(ops.pool(), capacity * given.width));
    uint32_t* words = array->words.data();
    if (given.words == nullptr) {
      array->bound = {words, 1, capacity, given.n_records};
      ops.clear(words, array->words.size());
    } else {
      array->bound = {words, given.width, 1, given.n_records};
      upload_together(rank_, {given.words, size_t{given.n_records} * given.width}, array->words);
    }
    array->is_complete = is_read || given.words != nullptr || rank_.n_ranks() == 1;
  }
  if (is_read && !std::exchange(array->is_complete, true)) {
    add_up(rank_, array->words, fault_.data());
  }
  return array;
}

auto WitnessWriter::write(size_t table) -> Written {
  const witness::Table& given = witness_.tables[table];
  const std::vector<witness::ArrayUse>& uses = given.program.code().arrays;
  std::vector<BoundArray> bound(uses.size());
  std::vector<std::shared_ptr<DeviceArray>> read;
  for (size_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].is_read && !uses[i].is_changed) continue;
    const std::shared_ptr<DeviceArray> array = bring(given.arrays[i], uses[i].is_read);
    bound[i] = array->bound;
    if (uses[i].is_read) read.push_back(array);
  }
  const Cut cut = rank_.cut_for(given.log_rows);
  const RowFrame frame{
      .table = static_cast<uint32_t>(table), .has_effects = true, .fault = fault_.data()};
  Written written{write_table(rank_, given, bound, cut, frame)};
  written.again = [given, bound, read, cut](Rank& rank) {
    const Buffer<uint64_t> ignored = empty_fault(rank.ops());
    return write_table(rank, given, bound, cut, {.fault = ignored.data()});
  };
  for (size_t i = 0; i < uses.size(); ++i) {
    if (last_users_[given.arrays[i]] == table) arrays_[given.arrays[i]].reset();
  }
  return written;
}

void WitnessWriter::require_no_fault() {
  const WordRun run{reinterpret_cast<const uint32_t*>(fault_.data()), 1, 2};
  const std::vector<uint32_t> own = rank_.ops().gather({&run, 1});
  const uint64_t code = std::ranges::min(rank_.gather_numbers({uint64_t{own[1]} << 32 | own[0]}));
  if (code == RowFrame::kNoFault || !rank_.strategy().reads_traces) return;
  const witness::Table& table = witness_.tables[code >> 48];
  const auto kind = static_cast<uint16_t>(code);
  const Fault fault{static_cast<Fault::Cause>(kind / witness::kMostColumns),
                    kind % witness::kMostColumns};
  fail_input("table {}, row {}: {}", quote(table.name), static_cast<uint32_t>(code >> 16),
             describe(witness_, table, fault));
}

}  // namespace gyre::shard
