// Counts that could wrap around the modulus, and keys that do not fit the traces.

#include "gyre/circle/format/proof.hpp"
#include "gyre/protocol/state.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "tests/support/devices.hpp"

namespace gyre {
namespace {

uint32_t modulus_under(Protocol protocol) {
  return protocol == Protocol::kCircle ? M31::kModulus : BabyBear::kModulus;
}

std::string lookup(const std::string& count, uint32_t weight = 1) {
  return fmt::format(R"({{"bus": "b", "values": ["v"], "count": "{}", "weight": {}}})", count,
                     weight);
}

// One table with the columns v, m and uses.
Air air_of(Protocol protocol, const std::vector<std::string>& lookups) {
  return Air::parse(fmt::format(R"({{"gyre_air": 1, "tables": [{{"name": "t", "columns": ["v", "m",
      "uses"], "let": {{"third": "{}"}}, "lookups": [{}]}}]}})",
                                modulus_under(protocol) / 3, fmt::join(lookups, ", ")),
                    {protocol});
}

Traces traces_of(const std::vector<uint32_t>& rows, size_t n_columns = 3) {
  return {{{"t", trace_of_rows(rows, n_columns)}}};
}

std::string verdict_on(const Prover& prover, const Traces& traces) {
  return unsatisfied([&] { prover.prove(traces, quick_options()); });
}

// Three rows send 999, which nothing offers, and their counts add up to the modulus.
Traces wrapping_traces(Protocol protocol) {
  const uint32_t half = modulus_under(protocol) / 2;
  return traces_of({999, half, 0, 7, 0, 0, 999, half, 0, 999, 1, 0});
}

auto names_the_wrap(Protocol protocol) {
  return HasSubstr(fmt::format("bus 'b': the tuple (999) has a net count of {}, which wraps around",
                               modulus_under(protocol)));
}

GYRE_BACKEND_SUITE(Counts, test::gpu_backends());

TEST_P(Counts, ThatAddUpToTheModulusAreNotProved) {
  const Device device = test::make_device(GetParam());
  for (const Protocol protocol : kProtocols) {
    const Air air = air_of(protocol, {lookup("m"), lookup("-uses", 0)});
    const Traces traces = wrapping_traces(protocol);
    const Prover prover(device, air);
    EXPECT_THAT(check(air, traces).failures, ElementsAre(names_the_wrap(protocol)));
    EXPECT_THAT(verdict_on(prover, traces), names_the_wrap(protocol));
    EXPECT_THAT(verdict_on(prover, upload_traces(device, air, traces)), names_the_wrap(protocol));
  }
}

TEST(CountsOnTheCpu, ABatchRefusesThemToo) {
  const Protocol protocol = Protocol::kCircle;
  const BatchJob jobs[] = {{.air = air_of(protocol, {lookup("m"), lookup("-uses", 0)}),
                            .traces = wrapping_traces(protocol),
                            .options = quick_options()}};
  const BatchResult result = prove_batch(Workers::open("cpu"), jobs);
  const Error error = result.jobs[0].error.value_or(Error(ErrorCode::kCancelled, "(proved)"));
  EXPECT_EQ(error.code(), ErrorCode::kUnsatisfied);
  EXPECT_THAT(error.what(), names_the_wrap(protocol));
}

TEST(CountsOnTheCpu, AnOfferMayAnswerMoreUsesThanHalfTheModulus) {
  for (const Protocol protocol : kProtocols) {
    const uint32_t weight = modulus_under(protocol) / 24;
    const Air air = air_of(protocol, {lookup("m", weight), lookup("-uses", 0)});
    std::vector<uint32_t> rows{5, weight, 16 * weight};
    for (int row = 1; row < 16; ++row) rows.insert(rows.end(), {5, weight, 0});
    const Traces traces = traces_of(rows);
    EXPECT_THAT(check(air, traces).failures, IsEmpty());
    EXPECT_EQ(verdict_on(Prover(Device::open("cpu"), air), traces), "(accepted)");
  }
}

TEST(CountsOnTheCpu, OneBeyondItsWeightIsAWarning) {
  for (const Protocol protocol : kProtocols) {
    const Traces traces = traces_of({5, 3, 4, 5, 1, 0});
    EXPECT_THAT(check(air_of(protocol, {lookup("m", 3), lookup("-uses", 0)}), traces).warnings,
                Each(Not(HasSubstr("reaches a size"))));
    const Air air = air_of(protocol, {lookup("m", 3), lookup("-uses", 3)});
    const auto warns = Contains(HasSubstr(
        "table 't', lookup 2: its count on the bus 'b' reaches a size of 4, but its weight is 3"));
    EXPECT_THAT(check(air, traces).warnings, warns);
    EXPECT_THAT(Prover(Device::open("cpu"), air).prove(traces, quick_options()).report.warnings,
                warns);
  }
}

// On two rows they add up to more than the modulus.
std::vector<std::string> heavy_literals() { return {lookup("third"), lookup("2 * third - third")}; }

TEST(LiteralCounts, AreBoundedByTheirOwnSizeOnEachSide) {
  const Traces traces = traces_of({5, 0, 0, 5, 0, 0});
  for (const Protocol protocol : kProtocols) {
    const Air heavy = air_of(protocol, heavy_literals());
    const auto refusal = AllOf(HasSubstr("on bus 'b'"), HasSubstr("could wrap around"));
    EXPECT_THAT(input_error([&] { check(heavy, traces); }), refusal);
    EXPECT_THAT(input_error([&] { verdict_on({Device::open("cpu"), heavy}, traces); }), refusal);
    const Air sound = air_of(protocol, {lookup("third"), lookup("-third", 0)});
    EXPECT_EQ(verdict_on(Prover(Device::open("cpu"), sound), traces), "(accepted)");
  }
}

// A later check would reject these proofs too, so only the reason shows that this one is made.
TEST(LiteralCounts, BothVerifiersRejectHeightsAtWhichTheyWrap) {
  const auto proof_under = [](Protocol protocol) {
    const Prover prover(Device::open("cpu"), air_of(protocol, {lookup("1"), lookup("-1")}));
    return prover.prove(traces_of({5, 0, 0, 5, 0, 0}), quick_options()).proof;
  };
  const Air circle_air = air_of(Protocol::kCircle, heavy_literals());
  circle::Proof renamed = circle::decode_proof(proof_under(Protocol::kCircle).bytes());
  renamed.shape.air_digest = state_of(circle_air).digest;
  EXPECT_THAT(verify(circle_air, circle::encode(renamed), {.min_security_bits = 0}).reason,
              HasSubstr("could wrap around"));

  const Air swirl_air = air_of(Protocol::kSwirl, heavy_literals());
  const Proof proof = proof_under(Protocol::kSwirl);
  swirl::Key rules =
      swirl::draft_key(state_of(swirl_air).definition, proof.statement().swirl, std::vector{0U});
  swirl::finish_key(rules, std::vector<swirl::Digest>(1));
  const VerifyOptions options{Key::from_bytes(swirl::encode(rules)), 0};
  // The second has its lookups only in the key.
  for (const Air& air : {swirl_air, air_of(Protocol::kSwirl, {})}) {
    EXPECT_THAT(verify(air, proof.export_proof(), options).reason, HasSubstr("could wrap around"));
  }
}

TEST(CheckWithAKey, RefusesOtherHeightsAndOtherFixedColumns) {
  constexpr std::string_view kAir = R"({"gyre_air": 1, "tables": [
    {"name": "t", "columns": ["a"], "constraints": ["a"]},
    {"name": "u", "columns": ["a"], "fixed": {"file": "k.csv", "columns": ["k"]},
     "constraints": ["a * k"]}]})";
  const auto traces_with = [](size_t n_rows) {
    Traces traces = traces_of(std::vector<uint32_t>(n_rows), 1);
    traces.tables["u"] = trace_of_rows({0, 0}, 1);
    return traces;
  };
  for (const Protocol protocol : kProtocols) {
    const Air air = Air::parse(kAir, {protocol, {{"k.csv", {{"k", {1, 2}}}}}});
    const Air other = Air::parse(kAir, {protocol, {{"k.csv", {{"k", {1, 3}}}}}});
    const Device device = Device::open("cpu");
    const Key key = Prover(device, air).make_key(traces_with(2), quick_options());
    EXPECT_THAT(check(air, traces_with(2), key).failures, IsEmpty());
    EXPECT_EQ(input_error([&] { check(air, traces_with(4), key); }),
              "table 't' has 4 rows, but the key pins 2");
    const std::string stale = "the fixed columns of the AIR are not those that the key pins";
    EXPECT_EQ(input_error([&] { check(other, traces_with(2), key); }), stale);
    EXPECT_EQ(input_error([&] { forecast(Prover(device, other), traces_with(2), {.key = key}); }),
              stale);
  }
}

}  // namespace
}  // namespace gyre
