// The files that users write: AIRs, their expressions, traces, public values and parameters.

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "gyre/air/definition.hpp"
#include "gyre/air/traces/trace_files.hpp"
#include "gyre/air/traces/trace_layout.hpp"
#include "gyre/circle/air_rules.hpp"
#include "gyre/circle/layout.hpp"
#include "gyre/io/byte_source.hpp"
#include "gyre/io/table_formats.hpp"
#include "gyre/math/m31.hpp"
#include "gyre/protocol/completion.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/security.hpp"
#include "gyre/swirl/settings.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/airs.hpp"
#include "tests/support/npy_arrays.hpp"

namespace gyre::fuzz {
namespace {

// For the readers that take a path.
std::filesystem::path file_holding(std::string_view bytes) {
  static const io::Descriptor file(::memfd_create("input", 0), "create", "the input");
  require(::ftruncate(file.number(), 0) == 0 && ::lseek(file.number(), 0, SEEK_SET) == 0,
          "the input's file is emptied");
  file.write_all(bytes);
  return fmt::format("/proc/self/fd/{}", file.number());
}

// SWIRL writes powers out, which within the limits can take a sanitized build many seconds.
bool has_high_power(const air::Table& table) {
  return std::ranges::any_of(table.nodes, [](const air::Node& node) {
    return node.op == air::Op::kPow && node.value > 256;
  });
}

// An AIR that parses must be fit for all that a verifier derives from it.
void derive_from(const air::Definition& air) {
  air::canonical_encoding(air);
  std::vector<uint32_t> log_rows;
  log_rows.reserve(air.tables.size());
  for (const air::Table& table : air.tables) {
    log_rows.push_back(table.log_rows.value_or(1 + log_rows.size() % 2));
  }
  accepts([&] {
    circle::require_provable(air);
    circle::make_layout(air::lowered(air, circle::kDegreeLimits), log_rows, {});
  });

  if (std::ranges::any_of(air.tables, has_high_power)) return;
  static const swirl::Params params = swirl::preset_params(swirl::Preset::kApp, 16);
  air::Definition plain;
  swirl::Key key;
  const auto make_key = [&] {
    swirl::require_provable(air);
    plain = air::lowered(air, {params.max_degree, params.max_degree});
    key = swirl::draft_key(plain, params, log_rows);
    swirl::finish_key(key, std::vector<swirl::Digest>(air.tables.size()));
  };
  if (!accepts(make_key)) return;
  require(accepts([&] { swirl::require_agreement(plain, swirl::decode_key(encode(key))); }),
          "an AIR's own key can be read back, and agrees with it");
}

void run_air(std::string_view input) {
  air::Definition air;
  if (accepts([&] { air = air::parse_air(input, "air.json", ""); })) derive_from(air);
}

Inputs expression_seeds() {
  return {"a * b - carry", "first * (a - 0x10)\nk^2 * -out", "x0 + x1\nx1 * 3\n-(b + last)",
          "(1 - last) * (next(a) - prev(b) + shift(k, -3))", "(a + 4294967296)^3 - a^0"};
}

// The first line is a constraint, and the others are the lets x0, x1 and so on.
void run_expression(std::string_view input) {
  std::vector<std::string> lines(1);
  for (const char c : input) {
    if (c == '\n') {
      lines.emplace_back();
    } else if (c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' ') {
      lines.back() += fmt::format("\\u{:04x}", static_cast<uint8_t>(c));
    } else {
      lines.back() += c;
    }
  }
  std::string lets;
  for (size_t i = 1; i < lines.size(); ++i) {
    lets += fmt::format(R"({}"x{}": "{}")", i > 1 ? "," : "", i - 1, lines[i]);
  }
  air::Definition air;
  if (accepts([&] { air = air::air_of_constraint(lines[0], lets); })) derive_from(air);
}

Inputs formula_seeds() {
  return {"(a & 0xff) << 3 | xor(a, row, 5) // 2 % 7", "select(a < 3, inverse(-a)^5, next(w[1]))",
          "add32(prev(c), rotr64(w[0], a), 1) == rows", "at(t.a, row_of(t.a, a + 1)) + rows(t)"};
}

// It is what follows a recurrence's start, and it is computed for a small trace.
void run_formula(std::string_view input) {
  const nlohmann::json table{{"name", "t"},
                             {"columns", {"a"}},
                             {"run", 3},
                             {"words", {{"w", {"a << 40", "c"}}}},
                             {"computed", {{"c", {{"start", "a"}, {"then", std::string(input)}}}}}};
  const std::string text = table.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  accepts([&] {
    static constexpr uint32_t kCells[] = {0, 1, 7, 255, 65536, 3, 2, M31::kModulus - 1};
    const Air air = Air::parse(R"({"gyre_air": 1, "tables": [)" + text + "]}");
    const Traces given{{{"t", {{kCells, std::size(kCells), 1}}}}};
    const Traces whole = protocol::complete(air, given, std::nullopt).traces;
    require(all_canonical({whole.tables.at("t").view.data, 2 * std::size(kCells)}),
            "computed cells are reduced");
  });
}

template <class Parse>
void read_table(Parse parse, std::string_view input, const io::TableSchema& schema) {
  accepts([&] {
    const io::HostTable table = parse(input, "table", schema);
    require(std::has_single_bit(table.n_rows()) && table.n_columns() == schema.columns.size(),
            "a table has the schema's shape");
    require(std::all_of(table.data(), table.data() + table.n_rows() * table.n_columns(),
                        [&](uint32_t value) { return value < schema.modulus; }),
            "a table's values are reduced");
  });
}

Inputs csv_seeds() {
  Inputs seeds = files_ending(".csv");
  seeds.emplace_back("\xef\xbb\xbfsep=;\r\n;\"B\";a;\r\n0;0x1f;-1;\r\n\r\n1;\"2.0\";1e3;\r\n\x1a");
  seeds.emplace_back(
      "\xff\xfe"
      "a\0\t\0b\0\n\0"
      "1\0\t\0"
      "2\0",
      16);
  return seeds;
}

void run_csv(std::string_view input) {
  static const std::vector<std::string> kColumns[] = {{"a", "b"}, {"gap"}, {"uses"}};
  for (const std::vector<std::string>& columns : kColumns) {
    read_table(io::parse_csv, input, {columns, M31::kModulus, columns[0] == "gap"});
  }
}

Inputs npy_seeds() {
  Inputs seeds = files_ending(".npy");
  seeds.push_back(io::npy_start("[('b', '>i2'), ('', '|V1'), (('t', 'a'), '|u1')]", "(2,)") +
                  "12345678");
  return seeds;
}

void run_npy(std::string_view input) {
  static const std::vector<std::string> kColumns(33, "c");
  for (const size_t n_columns : {1, 2, 3, 33}) {
    read_table(io::parse_npy, input, {std::span(kColumns).first(n_columns), BabyBear::kModulus});
  }
  read_table(io::parse_npy, input, {std::vector<std::string>{"a", "b"}, BabyBear::kModulus, true});
}

Inputs npz_seeds() {
  const std::string column = io::encode({"<u4", "(2,)", {1, 2}});
  return {io::zip({{"a.npy", column}, {"b.npy", column}}),
          io::zip({{"arr_0.npy", io::encode({"<i8", "(2, 2)", {1, 2, 3, -4}})}})};
}

void run_npz(std::string_view input) {
  static const std::vector<std::string> kColumns[] = {{"a", "b"}, {"a"}};
  for (const std::vector<std::string>& columns : kColumns) {
    read_table(io::parse_npz, input, {columns, M31::kModulus, columns.size() == 1});
  }
}

void run_public_values(std::string_view input) {
  static const air::Definition air = air::air_of_tables(
      R"({"name": "t", "columns": ["c"], "public": ["largest", "result", "input", "output"]})");
  accepts([&] {
    for (const auto& [name, value] :
         air::read_public_values(air, file_holding(input), M31::kModulus)) {
      require(value < M31::kModulus, "a public value is reduced");
    }
  });
}

void run_params(std::string_view input) {
  swirl::Params params;
  if (!accepts([&] { params = swirl::load_params(file_holding(input)); })) return;
  require(swirl::security_bits(params, {1, 1, 1, 1}) < 124, "no security exceeds the field's size");
  swirl::preset_of(params);
  require(swirl::load_params(file_holding(params_json(params))) == params &&
              swirl::decode_params(encode(params)) == params,
          "parameters can be written and read back");
}

}  // namespace

std::vector<Target> text_targets() {
  return {{"air", [] { return files_ending("/air.json"); }, run_air},
          {"expression", expression_seeds, run_expression},
          {"formula", formula_seeds, run_formula},
          {"csv", csv_seeds, run_csv},
          {"npy", npy_seeds, run_npy},
          {"npz", npz_seeds, run_npz},
          {"public_values", [] { return files_ending("/public.json"); }, run_public_values},
          {"params", [] { return files_ending("/params.json"); }, run_params}};
}

}  // namespace gyre::fuzz
