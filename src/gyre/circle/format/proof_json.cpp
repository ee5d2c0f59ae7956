// The keys and their order in Stwo's types are fixed by its serde derivations.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "gyre/base/fail.hpp"
#include "gyre/circle/format/proof.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::circle {
namespace {

using Json = nlohmann::ordered_json;

std::string to_decimal(Digest words) {
  std::string digits;
  do {
    uint64_t remainder = 0;
    for (size_t i = words.size(); i-- > 0;) {
      const uint64_t dividend = remainder << 32 | words[i];
      words[i] = static_cast<uint32_t>(dividend / 10);
      remainder = dividend % 10;
    }
    digits += static_cast<char>('0' + remainder);
  } while (words != Digest{});
  std::ranges::reverse(digits);
  return digits;
}

struct ToJson {
  Hash hash;

  Json operator()(M31 value) const { return value.value; }

  Json operator()(const QM31& value) const {
    return Json::array({Json::array({value[0].value, value[1].value}),
                        Json::array({value[2].value, value[3].value})});
  }

  Json operator()(const Digest& digest) const {
    if (traits_of(hash).form == DigestForm::kFelt252) return to_decimal(digest);
    return std::bit_cast<std::array<uint8_t, sizeof digest>>(digest);
  }

  Json operator()(const FriLayerProof& layer) const {
    return {{"fri_witness", (*this)(layer.values)},
            {"decommitment", decommitment(layer.witness)},
            {"commitment", (*this)(layer.root)}};
  }

  template <class T>
  Json operator()(const std::vector<T>& items) const {
    Json array = Json::array();
    for (const T& item : items) array.push_back((*this)(item));
    return array;
  }

  Json decommitment(const std::vector<Digest>& witness) const {
    return Json::object({{"hash_witness", (*this)(witness)}});
  }
};

Json config_json(const Settings& settings) {
  return {{"pow_bits", settings.pow_bits},
          {"fri_config",
           {{"log_blowup_factor", settings.log_blowup},
            {"log_last_layer_degree_bound", settings.log_last_layer},
            {"n_queries", settings.n_queries},
            {"fold_step", settings.fold_step}}},
          {"lifting_log_size", settings.log_lifting ? Json(*settings.log_lifting) : Json()}};
}

Json shape_json(const Shape& shape) {
  Json tables = Json::array();
  for (const TableHeight& table : shape.tables) {
    const bool is_present = table.log_rows != 0;
    tables.push_back({{"name", table.name},
                      {"log_rows", is_present ? Json(table.log_rows) : Json()},
                      {"rows", is_present ? Json(uint64_t{1} << table.log_rows) : Json()}});
  }
  Json json{{"protocol", "circle"},
            {"hash", hash_name(shape.settings.hash)},
            {"air_digest", to_hex(shape.air_digest)},
            {"tables", tables}};
  if (shape.is_hiding) json["hiding"] = true;
  return json;
}

// An unverified file's names may be any bytes.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

std::string to_stwo_json(const StarkProof& proof, const Settings& settings) {
  if (proof.fri_layers.empty()) fail_input("the proof has no FRI layer");
  const ToJson to_json{settings.hash};
  Json decommitments = Json::array();
  for (const std::vector<Digest>& witness : proof.witnesses) {
    decommitments.push_back(to_json.decommitment(witness));
  }
  Json inner_layers = to_json(proof.fri_layers);
  inner_layers.erase(0);
  return dump({{"config", config_json(settings)},
               {"commitments", to_json(proof.roots)},
               {"sampled_values", to_json(proof.samples)},
               {"decommitments", decommitments},
               {"queried_values", to_json(proof.queried_values)},
               {"proof_of_work", proof.nonce},
               {"fri_proof",
                {{"first_layer", to_json(proof.fri_layers.front())},
                 {"inner_layers", inner_layers},
                 {"last_layer_poly",
                  {{"coeffs", to_json(proof.last_layer)},
                   {"log_size", floor_log2(proof.last_layer.size())}}}}}});
}

std::string statement_json(const Proof& proof) {
  Json json = shape_json(proof.shape);
  json["public"] = Json::object();
  for (const PublicValue& entry : proof.public_values) {
    json["public"][entry.name] = entry.value.value;
  }
  json["lookup_nonce"] = proof.lookup_nonce;
  json["lookup_sums"] = ToJson{proof.shape.settings.hash}(proof.lookup_sums);
  return dump(json);
}

std::string key_json(const Key& key) {
  Json json = shape_json(key.shape);
  json["config"] = config_json(key.shape.settings);
  json["fixed_root"] = ToJson{key.shape.settings.hash}(key.fixed_root);
  return dump(json);
}

}  // namespace gyre::circle
