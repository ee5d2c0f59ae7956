#include "gyre/gpu/jit/sweep_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gyre/gpu/jit/pieces.hpp"
#include "gyre/kernels/sweep.hpp"

namespace gyre::gpu {
namespace {

using sweep::Opcode;

constexpr const char* kTemplate = R"(#include "gyre/kernels/sweep.hpp"
namespace gyre::kernels {{
struct Code {{
static constexpr uint32_t kRun = {}, kRegisters = {}, kStagedCells = {}, kUnrolledRows = {};
template <class Row>
static GYRE_DEVICE void compute(const Row& row, uint32_t* registers) {{
{}}}
}};
GYRE_ENTRY({}, SweepFrame, {}, 1) {{ {}<Code>(args); }}
}}
)";

// `n_cells` counts the cells that have been read so far.
std::string expression_of(const air::Step& step, Field field, uint32_t& n_cells) {
  const auto [a, b, c] = step.operands;
  const auto action = [&](const char* name) {
    return fmt::format("row.{}({}, v{}, v{})", name, step.array, step.operands[0],
                       step.operands[1]);
  };
  switch (step.opcode) {
    case Opcode::kConstant: return fmt::format("{}UL", step.immediate);
    case Opcode::kRows: return "row.frame.height";
    case Opcode::kLength: return fmt::format("row.array({}).size", step.array);
    case Opcode::kAt: return fmt::format("row.array({}).at(v{})", step.array, a);
    case Opcode::kFind: return fmt::format("sweep::Index(row.array({})).find(v{})", step.array, a);
    case Opcode::kRow: return "row.index";
    case Opcode::kCell:
      return fmt::format("row.cell({}, {}U, {})", step.array, step.immediate, n_cells++);
    case Opcode::kStarts: return "row.starts";
    case Opcode::kCarried: return fmt::format("registers[{}]", step.immediate);
    case Opcode::kStore: return fmt::format("row.store({}, v{})", step.array, a);
    case Opcode::kPut: return action("put");
    case Opcode::kEnter: return action("enter");
    case Opcode::kTally: return action("tally");
    default:
      return fmt::format("sweep::apply<{}U, sweep::Opcode{{{}}}>(v{}, v{}, v{})", modulus_of(field),
                         static_cast<int>(step.opcode), a, b, c);
  }
}

}  // namespace

std::string sweep_source(const air::Sweep& sweep, SweepKernel kernel) {
  constexpr size_t kMostUnrolledSteps = 400;  // More would not stay in the cache of instructions.
  constexpr const char* kFunctions[] = {"sweep_rows", "sweep_runs", "scout_runs"};
  std::string body;
  uint32_t n_cells = 0;
  for (size_t id = 0; id < sweep.steps.size(); ++id) {
    const air::Step& step = sweep.steps[id];
    if (step.has_result()) {
      body += fmt::format("const uint{}_t v{} = ", step.bound <= UINT32_MAX ? 32 : 64, id);
    }
    body += expression_of(step, sweep.field, n_cells) + ";\n";
  }
  for (size_t i = 0; i < sweep.registers.size(); ++i) {
    body += fmt::format("registers[{}] = v{};\n", i, sweep.registers[i]);
  }
  // No array can be empty.
  return fmt::format(kTemplate, sweep.run, std::max<size_t>(sweep.registers.size(), 1),
                     std::clamp(n_cells, 1U, kernels::kMostStagedCells),
                     sweep.steps.size() <= kMostUnrolledSteps ? kernels::kSegmentRows : 1, body,
                     kPieceEntry,
                     kernel == SweepKernel::kScout ? kernels::kSegmentRows : kernels::kSweepThreads,
                     kFunctions[static_cast<size_t>(kernel)]);
}

}  // namespace gyre::gpu
