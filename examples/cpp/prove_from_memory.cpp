// Proves the 1,024th Fibonacci number modulo 2^31 - 1 from a trace in memory, and verifies it.

#include <cstdint>
#include <iostream>
#include <vector>

#include "gyre/gyre.hpp"

namespace {

constexpr std::string_view kAir = R"json({"gyre_air": 1, "tables": [{
  "name": "steps",
  "rows": 1024,
  "columns": ["a", "b"],
  "public": ["result"],
  "constraints": [
    "first * a",
    "first * (b - 1)",
    "(1 - last) * (next(a) - b)",
    "(1 - last) * (next(b) - (a + b))",
    "last * (b - result)"
  ]}]})json";

bool prove_and_verify() {
  constexpr size_t kRows = 1024;
  std::vector<uint32_t> rows{0, 1};
  while (rows.size() < 2 * kRows) {
    const uint32_t a = rows[rows.size() - 2];
    const uint32_t b = rows.back();
    rows.insert(rows.end(), {b, (a + b) % gyre::M31::kModulus});
  }

  gyre::Traces traces;
  traces.tables["steps"].view = {
      .data = rows.data(), .n_rows = kRows, .n_columns = 2, .layout = gyre::Layout::kRowMajor};
  traces.public_values["result"] = rows.back();

  const gyre::Air air = gyre::Air::parse(kAir);
  const gyre::Prover prover(gyre::Device::open("auto"), air);
  const auto [proof, report] = prover.prove(traces);
  std::cout << proof.bytes().size() << " bytes, proved on " << report.device << '\n';

  const gyre::Verdict verdict = gyre::verify(air, proof.bytes());
  if (!verdict) {
    std::cerr << "rejected: " << verdict.reason << '\n';
    return false;
  }
  std::cout << "accepted: result = " << verdict.statement.public_values.at("result") << '\n';
  return true;
}

}  // namespace

int main() {
  try {
    return prove_and_verify() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
