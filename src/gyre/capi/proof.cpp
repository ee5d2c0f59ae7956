#include "gyre/capi/handles.hpp"

namespace gyre::capi {
namespace {

// With all that the base points to.
struct OwnedStatement : gyre_statement {
  Statement value;
  std::vector<std::vector<gyre_digest>> roots;
  std::vector<gyre_table_rows> table_list;
  std::vector<gyre_public_value> public_list;
  gyre_circle_settings settings;
  std::string params_json;
};

}  // namespace

PublicValues public_values_of(const gyre_public_value* values, size_t count) {
  PublicValues named;
  for (const gyre_public_value& entry : span_of(values, count, "public_values")) {
    add_entry(named, text(entry.name, "name"), entry.value);
  }
  return named;
}

gyre_statement* new_statement(Statement statement) {
  auto owned = std::make_unique<OwnedStatement>();
  const Statement& value = owned->value = std::move(statement);
  for (const TableRows& table : value.tables) {
    const auto& roots = owned->roots.emplace_back(list_to_c(table.cached_roots));
    owned->table_list.push_back({table.name.c_str(), table.n_rows, roots.data(), roots.size()});
  }
  for (const auto& [name, number] : value.public_values) {
    owned->public_list.push_back({name.c_str(), number});
  }
  const bool is_circle = value.protocol == Protocol::kCircle;
  owned->settings = to_c(value.circle);
  if (!is_circle) owned->params_json = swirl::params_json(value.swirl);
  static_cast<gyre_statement&>(*owned) = {
      .tables = owned->table_list.data(),
      .n_tables = owned->table_list.size(),
      .public_values = owned->public_list.data(),
      .n_public_values = owned->public_list.size(),
      .protocol = to_c(value.protocol),
      .security_bits = value.security_bits,
      .circle = is_circle ? &owned->settings : nullptr,
      .swirl_params_json = is_circle ? nullptr : owned->params_json.c_str(),
      .key_hash = to_c(value.key_hash),
      .proven_bits = value.proven_bits,
      .is_hiding = value.is_hiding};
  return owned.release();
}

}  // namespace gyre::capi

using namespace gyre::capi;

void gyre_statement_free(gyre_statement* statement) {
  delete static_cast<OwnedStatement*>(statement);
}

gyre_status gyre_proof_from_bytes(const void* data, size_t size, gyre_proof** proof) {
  return give(proof, "proof", [&] {
    return new gyre_proof{gyre::Proof::from_bytes(std::string(bytes_of(data, size, "data")))};
  });
}

gyre_status gyre_proof_load(const char* path, gyre_proof** proof) {
  return give(proof, "proof",
              [&] { return new gyre_proof{gyre::Proof::load(text(path, "path"))}; });
}

void gyre_proof_free(gyre_proof* proof) { delete proof; }

gyre_status gyre_proof_bytes(const gyre_proof* proof, gyre_bytes* bytes) {
  return give(bytes, "bytes", [&] { return new_bytes(need(proof, "proof").value.bytes()); });
}

gyre_status gyre_proof_save(const gyre_proof* proof, const char* path) {
  return guard([&] { need(proof, "proof").value.save(text(path, "path")); });
}

gyre_status gyre_proof_statement(const gyre_proof* proof, gyre_statement** statement) {
  return give(statement, "statement",
              [&] { return new_statement(need(proof, "proof").value.statement()); });
}

gyre_status gyre_proof_export(const gyre_proof* proof, gyre_bytes* bytes) {
  return give(bytes, "bytes", [&] { return new_bytes(need(proof, "proof").value.export_proof()); });
}

gyre_status gyre_proof_export_statement(const gyre_proof* proof, gyre_bytes* json) {
  return give(json, "json",
              [&] { return new_bytes(need(proof, "proof").value.export_statement()); });
}

gyre_status gyre_key_from_bytes(const void* data, size_t size, gyre_key** key) {
  return give(key, "key",
              [&] { return new gyre_key{gyre::Key::from_bytes(bytes_of(data, size, "data"))}; });
}

gyre_status gyre_key_load(const char* path, gyre_key** key) {
  return give(key, "key", [&] { return new gyre_key{gyre::Key::load(text(path, "path"))}; });
}

void gyre_key_free(gyre_key* key) { delete key; }

gyre_status gyre_key_bytes(const gyre_key* key, gyre_bytes* bytes) {
  return give(bytes, "bytes", [&] { return new_bytes(need(key, "key").value.bytes()); });
}

gyre_status gyre_key_save(const gyre_key* key, const char* path) {
  return guard([&] { need(key, "key").value.save(text(path, "path")); });
}

gyre_status gyre_key_statement(const gyre_key* key, gyre_statement** statement) {
  return give(statement, "statement",
              [&] { return new_statement(need(key, "key").value.statement()); });
}

gyre_status gyre_key_export(const gyre_key* key, gyre_bytes* bytes) {
  return give(bytes, "bytes", [&] { return new_bytes(need(key, "key").value.export_key()); });
}
