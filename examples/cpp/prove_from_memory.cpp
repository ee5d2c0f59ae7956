// Proves the 1,024th Fibonacci number modulo 2^31 - 1 from a trace in memory, and verifies it.

#include <cstdint>
#include <iostream>
#include <vector>

#include "gyre/gyre.hpp"

namespace {

constexpr size_t kRows = 1024;

gyre::Air fibonacci_air() {
  const gyre::AirBuilder air;
  air.set_secret(false);
  const gyre::TableBuilder steps = air.add_table("steps", {.rows = kRows});
  const auto [a, b] = steps.columns("a", "b");
  steps.when_first_row().assert_zero(a);
  steps.when_first_row().assert_eq(b, 1);
  steps.when_transition().assert_eq(a.next(), b);
  steps.when_transition().assert_eq(b.next(), a + b);
  steps.when_last_row().assert_eq(b, steps.public_value("result"));
  return air.build();
}

bool prove_and_verify() {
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

  const gyre::Air air = fibonacci_air();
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
