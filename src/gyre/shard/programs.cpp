#include "gyre/shard/programs.hpp"

#include <algorithm>
#include <tuple>

#include "gyre/shard/blocks.hpp"

namespace gyre::shard {
namespace {

// The copies go by offset and column, so that neighbouring columns can be shifted together.
void replace_offsets(tape::Tape& tape, PreparedTape& prepared) {
  std::vector<tape::Input*> shifted;
  for (tape::Input& input : tape.inputs) {
    prepared.n_columns = std::max(prepared.n_columns, input.column + 1);
    if (input.offset != 0) shifted.push_back(&input);
  }
  std::ranges::sort(shifted, {}, [](const tape::Input* input) {
    return std::tuple(input->offset, input->column);
  });
  for (tape::Input* input : shifted) {
    const auto column = static_cast<uint32_t>(prepared.n_columns + prepared.shifted.size());
    prepared.shifted.push_back(std::exchange(*input, {column, 0}));
  }
}

bool continues(const TableView& run, const TableView& column) {
  return column.storage == run.storage && column.part == run.part &&
         column.first_column == run.first_column + run.count;
}

// Appends the copies' columns to `pointers`.
std::vector<Matrix> read_shifted(BlockReader& reader, const PreparedTape& tape,
                                 std::span<const TableView> columns, uint32_t log_step,
                                 std::vector<const uint32_t*>& pointers) {
  std::vector<Matrix> copies;
  if (!tape.shifted.empty()) pointers.resize(tape.n_columns);
  for (auto input = tape.shifted.begin(); input != tape.shifted.end();) {
    const int32_t offset = input->offset;
    TableView run = columns[input++->column];
    for (; input != tape.shifted.end() && input->offset == offset &&
           continues(run, columns[input->column]);
         ++input) {
      ++run.count;
    }
    const ConstMatrixView copy =
        copies.emplace_back(reader.read_shifted(run, offset * (1 << log_step))).view();
    for (size_t i = 0; i < copy.n_columns; ++i) pointers.push_back(copy.column(i));
  }
  return copies;
}

}  // namespace

PreparedTape prepare(Rank& rank, tape::Tape tape, uint32_t log_rows) {
  PreparedTape prepared;
  if (tape.field == Field::kM31 ? !rank.cut_for(log_rows).is_whole() : rank.n_ranks() > 1) {
    replace_offsets(tape, prepared);
  }
  prepared.program = rank.ops().prepare(std::move(tape), log_rows);
  return prepared;
}

Table run_program(Rank& rank, const PreparedTape& tape, std::span<const TableView> columns,
                  std::span<const std::vector<M31>> parameters_by_block, uint32_t log_rows,
                  uint32_t log_step) {
  Program& program = *tape.program;
  const Cut cut = rank.cut_for(log_rows - log_step).with_bands(log_step);
  const Remade remade(rank, columns);
  Table out(rank, program.tape().n_outputs, log_rows, cut);
  const std::vector<TableView> heads =
      map_vector(columns, [&](const TableView& column) { return column.block(log_rows, 0); });
  const std::vector<std::vector<uint32_t>> uniforms = map_vector(
      parameters_by_block,
      [&](const std::vector<M31>& parameters) { return tape::bind(program.tape(), parameters); });

  const uint32_t log_sets = floor_log2(uniforms.size());
  for (uint32_t turn = 0; turn < cut.n_turns(); ++turn) {
    BlockReader reader(rank, cut, turn);
    std::vector<const uint32_t*> pointers = reader.read_columns(heads);
    const std::vector<Matrix> copies = read_shifted(reader, tape, heads, log_step, pointers);
    const MatrixView own = out.own_block(turn);
    const auto run_slice = [&](Block slice) {
      const uint32_t set = reader.block().part(slice).enclosing(log_sets).index;
      const uint32_t n_rows = 1U << (own.log_rows - slice.log_count);
      const ProgramRun run{&program, pointers, uniforms[set], log_step, slice.index * n_rows,
                           n_rows,   own};
      rank.ops().run({&run, 1});
    };
    // A whole table takes every set of parameters, and a block of it just one.
    rank.for_each_slice(pointers.size() + own.n_columns, own.log_rows, run_slice,
                        log_sets - std::min(log_sets, cut.log_blocks()));
  }
  return out;
}

}  // namespace gyre::shard
