// The machine of examples/vm, run for as many loops as fit the height.

#include <algorithm>
#include <array>
#include <memory>
#include <sstream>
#include <utility>
#include <vector>

#include "gyre/base/fail.hpp"
#include "gyre/cli/bench/workloads.hpp"
#include "gyre/cli/vm_example.hpp"
#include "gyre/math/baby_bear.hpp"
#include "gyre/protocol/completion.hpp"

namespace gyre::cli {
namespace {

using Column = std::vector<uint32_t>;
using NamedColumns = std::map<std::string, Column>;

constexpr uint32_t kStepsPerLoop = 5;
constexpr uint32_t kOtherSteps = 2;  // The input and the halt.
constexpr size_t kCpuColumns = 17;   // Those that the trace supplies.
constexpr size_t kAddresses = 4;

// The columns of program.csv.
enum Field { kPc, kIsInput, kIsAddi, kIsAdd, kIsMul, kIsJump, kIsHalt, kDst, kSrc, kImm, kFields };
using Instruction = std::array<uint32_t, kFields>;

struct Program {
  std::vector<Instruction> instructions;
  NamedColumns columns;
};

Program read_program() {
  std::string text(kVmProgramCsv);
  std::ranges::replace(text, ',', ' ');
  std::istringstream cells(text);
  std::array<std::string, kFields> names;
  for (std::string& name : names) cells >> name;

  Program program;
  int64_t number = 0;
  for (size_t field = 0; cells >> number; field = (field + 1) % kFields) {
    const auto value = static_cast<uint32_t>(number < 0 ? number + BabyBear::kModulus : number);
    if (field == 0) program.instructions.emplace_back();
    program.instructions.back()[field] = value;
    program.columns[names[field]].push_back(value);
  }
  return program;
}

io::HostTable table_of(const std::vector<Column>& columns) {
  io::HostTable table(columns[0].size(), columns.size());
  for (size_t i = 0; i < columns.size(); ++i)
    std::ranges::copy(columns[i], table.column(i).begin());
  return table;
}

class Machine {
 public:
  Machine(std::vector<Instruction> program, uint32_t log_rows)
      : program_(std::move(program)),
        input_(((1U << log_rows) - kOtherSteps) / kStepsPerLoop),
        cpu_(size_t{1} << log_rows, kCpuColumns) {}

  void run(Workload& workload) && {
    for (; clock_ < cpu_.n_rows(); ++clock_) step();
    workload.add_table("cpu", std::move(cpu_));
    workload.add_table("memory", table_of({values_, times_}));
    workload.traces.public_values = {{"input", input_}, {"output", output_}};
  }

 private:
  void step() {
    const Instruction& instruction = program_[pc_];
    const uint32_t src_value = values_[instruction[kSrc]];
    const uint32_t result = compute(instruction, values_[instruction[kDst]], src_value);
    const bool is_taken = instruction[kIsJump] != 0 && src_value != 0;

    next_column_ = 0;
    write(clock_);
    for (const uint32_t field : instruction) write(field);
    write_access(instruction[kSrc], 2 * clock_ + 1);
    write_access(instruction[kDst], 2 * clock_ + 2);
    write(result);
    write(is_taken ? 1 : 0);

    values_[instruction[kDst]] = result;
    if (instruction[kIsHalt] != 0) {
      output_ = src_value;
    } else {
      pc_ = is_taken ? instruction[kImm] : pc_ + 1;
    }
  }

  uint32_t compute(const Instruction& instruction, uint64_t dst_value, uint64_t src_value) const {
    uint64_t result = dst_value;
    if (instruction[kIsInput] != 0) result = input_;
    if (instruction[kIsAddi] != 0) result = src_value + instruction[kImm];
    if (instruction[kIsAdd] != 0) result = dst_value + src_value;
    if (instruction[kIsMul] != 0) result = dst_value * src_value;
    return static_cast<uint32_t>(result % BabyBear::kModulus);
  }

  void write(uint32_t value) { cpu_.column(next_column_++)[clock_] = value; }

  void write_access(uint32_t address, uint32_t time) {
    write(values_[address]);
    write(std::exchange(times_[address], time));
  }

  std::vector<Instruction> program_;
  uint32_t input_;
  uint32_t output_ = 0;
  uint32_t pc_ = 0;
  uint32_t clock_ = 0;
  // Each word of memory, and the time of its last access.
  Column values_ = Column(kAddresses);
  Column times_ = Column(kAddresses);
  io::HostTable cpu_;
  size_t next_column_ = 0;
};

}  // namespace

Workload vm_workload(uint32_t log_rows) {
  // One loop at least, and times that fit in three bytes.
  require_range("vm's --log-rows", log_rows, 3, 23);
  Program program = read_program();
  Workload workload{.air_json = std::string(kVmAirJson), .log_stacked_height = log_rows};
  workload.air_options = {.protocol = Protocol::kSwirl,
                          .fixed_files = {{"program.csv", std::move(program.columns)}}};
  Machine(std::move(program.instructions), log_rows).run(workload);
  // The peer's clock starts with whole traces, so this one's does too.
  protocol::Completed whole = protocol::complete(workload.air(), workload.traces, std::nullopt);
  workload.loaded_air = whole.air;
  workload.traces = std::move(whole.traces);
  return workload;
}

}  // namespace gyre::cli
