#include <nlohmann/json.hpp>

#include "gyre/math/hash.hpp"
#include "gyre/swirl/format/files.hpp"
#include "gyre/swirl/settings.hpp"

namespace gyre::swirl {
namespace {

using Json = nlohmann::ordered_json;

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
