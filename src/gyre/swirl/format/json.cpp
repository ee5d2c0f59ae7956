#include <nlohmann/json.hpp>

#include "gyre/air/parse/value.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/swirl/format/files.hpp"
#include "gyre/swirl/settings.hpp"

namespace gyre::swirl {
namespace {

using Json = nlohmann::ordered_json;

Json proximity_json(const Proximity& proximity) {
  if (proximity.kind == Proximity::Kind::kUnique) return "UniqueDecoding";
  Json list{{"m", proximity.multiplicity}};
  if (proximity.kind == Proximity::Kind::kList) return {{"ListDecoding", list}};
  list["list_start_round"] = proximity.first_list_round;
  return {{"SplitUniqueList", list}};
}

uint32_t number(const air::Value& object, std::string_view key, uint32_t most = UINT32_MAX) {
  return static_cast<uint32_t>(object.require(key).integer(most));
}

Proximity read_proximity(const air::Value& value) {
  if (value.is_object()) {
    value.allow_keys({"ListDecoding", "SplitUniqueList"});
    const std::vector<air::Value> members = value.members();
    if (members.size() != 1) value.fail("'proximity' must have one key");
    const air::Value& list = members[0];
    if (list.key() == "ListDecoding") {
      list.allow_keys({"m"});
      return {Proximity::Kind::kList, number(list, "m")};
    }
    list.allow_keys({"m", "list_start_round"});
    return {Proximity::Kind::kUniqueThenList, number(list, "m"), number(list, "list_start_round")};
  }
  if (value.string() != "UniqueDecoding") {
    value.fail(
        "'proximity' must be \"UniqueDecoding\", or an object with the key 'ListDecoding' or "
        "'SplitUniqueList'");
  }
  return {};
}

void read_whir(const air::Value& whir, Params& params) {
  whir.allow_keys(
      {"k", "rounds", "mu_pow_bits", "query_phase_pow_bits", "folding_pow_bits", "proximity"});
  params.log_fold = number(whir, "k");
  for (const air::Value& round : whir.require("rounds").items()) {
    round.allow_keys({"num_queries"});
    params.n_queries.push_back(number(round, "num_queries"));
  }
  params.batching_pow_bits = number(whir, "mu_pow_bits");
  params.query_pow_bits = number(whir, "query_phase_pow_bits");
  params.folding_pow_bits = number(whir, "folding_pow_bits");
  params.proximity = read_proximity(whir.require("proximity"));
}

Params read_params(const air::Value& root) {
  constexpr uint32_t kMostLog = 31;
  root.allow_keys(
      {"l_skip", "n_stack", "w_stack", "log_blowup", "whir", "logup", "max_constraint_degree"});
  Params params;
  params.log_skip = number(root, "l_skip", kMostLog);
  params.log_stacked_height = params.log_skip + number(root, "n_stack", kMostLog);
  params.max_stacked_width = number(root, "w_stack");
  params.log_blowup = number(root, "log_blowup");
  params.max_degree = number(root, "max_constraint_degree");
  read_whir(root.require("whir"), params);
  const air::Value logup = root.require("logup");
  logup.allow_keys({"max_interaction_count", "log_max_message_length", "pow_bits"});
  params.max_interactions = number(logup, "max_interaction_count");
  params.log_max_message_length = number(logup, "log_max_message_length");
  params.lookup_pow_bits = number(logup, "pow_bits");
  return params;
}

Json table_json(const std::string& name, const std::optional<TableClaim>& claim) {
  Json json{
      {"name", name}, {"log_rows", nullptr}, {"rows", nullptr}, {"cached_roots", Json::array()}};
  if (!claim) return json;
  json["log_rows"] = claim->log_rows;
  json["rows"] = air::n_rows_of(claim->log_rows);
  for (const Digest& root : claim->cached_roots)
    json["cached_roots"].push_back(to_hex(integers_of(root)));
  return json;
}

}  // namespace

std::string params_json(const Params& params) {
  Json rounds = Json::array();
  for (const uint32_t count : params.n_queries) rounds.push_back({{"num_queries", count}});
  const Json whir{{"k", params.log_fold},
                  {"rounds", rounds},
                  {"mu_pow_bits", params.batching_pow_bits},
                  {"query_phase_pow_bits", params.query_pow_bits},
                  {"folding_pow_bits", params.folding_pow_bits},
                  {"proximity", proximity_json(params.proximity)}};
  const Json logup{{"max_interaction_count", params.max_interactions},
                   {"log_max_message_length", params.log_max_message_length},
                   {"pow_bits", params.lookup_pow_bits}};
  return Json{{"l_skip", params.log_skip},
              {"n_stack", params.log_stacked_height - params.log_skip},
              {"w_stack", params.max_stacked_width},
              {"log_blowup", params.log_blowup},
              {"whir", whir},
              {"logup", logup},
              {"max_constraint_degree", params.max_degree}}
      .dump();
}

Params params_from_json(const io::Json& document, const std::string& origin) {
  Params params = read_params({document, origin});
  blaming(origin, [&] { params.validate(); });
  return params;
}

Params load_params(const std::filesystem::path& path) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  return params_from_json(io::read_json(path, kMostBytes), io::display(path));
}

std::string statement_json(const ProofFile& file) {
  const Header& header = file.header;
  const std::optional<Preset> preset = preset_of(header.params);
  Json json{{"protocol", "swirl"},
            {"air_digest", to_hex(header.air_digest)},
            {"key_hash", to_hex(integers_of(header.key_hash))},
            {"preset", preset ? Json(preset_name(*preset)) : Json()},
            {"log_stack", header.params.log_stacked_height},
            {"params", Json::parse(params_json(header.params))}};
  for (size_t i = 0; i < header.tables.size(); ++i) {
    json["tables"].push_back(table_json(header.tables[i].name, file.proof.tables[i]));
  }
  json["public"] = public_values_of(file);
  // Until a verifier has matched them with an AIR's, the names may be any bytes.
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace gyre::swirl
