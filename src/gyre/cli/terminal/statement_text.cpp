#include "gyre/cli/terminal/statement_text.hpp"

#include <fmt/core.h>

#include <utility>

#include "gyre/base/text.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::cli {
namespace {

Json settings_json(const circle::Settings& settings) {
  return {{"hash", circle::hash_name(settings.hash)},
          {"pow_bits", settings.pow_bits},
          {"queries", settings.n_queries},
          {"log_blowup", settings.log_blowup},
          {"fold_step", settings.fold_step},
          {"log_last_layer", settings.log_last_layer},
          {"log_lifting", settings.log_lifting ? Json(*settings.log_lifting) : Json()}};
}

Json settings_json(const swirl::Params& params) {
  const std::optional<swirl::Preset> preset = swirl::preset_of(params);
  return {{"preset", preset ? Json(swirl::preset_name(*preset)) : Json()},
          {"log_stack", params.log_stacked_height},
          {"params", Json::parse(swirl::params_json(params))}};
}

std::string describe_security(const Statement& statement) {
  if (statement.protocol == Protocol::kCircle) {
    return fmt::format("  security: {} bits (conjectured), {} proven, {}\n",
                       statement.security_bits, statement.proven_bits,
                       circle::hash_name(statement.circle.hash));
  }
  const std::optional<swirl::Preset> preset = swirl::preset_of(statement.swirl);
  return fmt::format(
      "  key: {}\n  security: {} bits (proven, by OpenVM's calculation), {}, stacked height 2^{}\n",
      to_hex(statement.key_hash), statement.security_bits,
      preset ? fmt::format("preset {}", swirl::preset_name(*preset)) : "no preset",
      statement.swirl.log_stacked_height);
}

}  // namespace

void add_statement(Json& json, const Statement& statement) {
  const bool is_swirl = statement.protocol == Protocol::kSwirl;
  json["protocol"] = protocol_name(statement.protocol);
  json["public"] = statement.public_values;
  json["heights"] = Json::object();
  Json cached_roots = Json::object();
  for (const auto& [name, n_rows, roots] : statement.tables) {
    json["heights"][name] = n_rows == 0 ? Json() : Json(n_rows);
    for (const Digest& root : roots) cached_roots[name].push_back(to_hex(root));
  }
  json["security_bits"] = statement.security_bits;
  json["proven_bits"] = statement.proven_bits;
  json["settings"] = is_swirl ? settings_json(statement.swirl) : settings_json(statement.circle);
  if (!is_swirl) return;
  json["key_hash"] = to_hex(statement.key_hash);
  json["cached_roots"] = cached_roots;
}

std::string describe(const Statement& statement) {
  std::string text;
  for (const auto& [name, value] : statement.public_values) {
    text += fmt::format("  public {} = {}\n", name, value);
  }
  for (const auto& [name, n_rows, roots] : statement.tables) {
    text += fmt::format("  table {}: {}\n", name, n_rows == 0 ? "absent" : counted(n_rows, "row"));
    for (const Digest& root : roots) text += fmt::format("    cached columns: {}\n", to_hex(root));
  }
  return text + describe_security(statement);
}

std::string settings_text(const Statement& statement) {
  if (statement.protocol == Protocol::kSwirl) {
    const std::optional<swirl::Preset> preset = swirl::preset_of(statement.swirl);
    if (!preset) return swirl::params_json(statement.swirl);
    return fmt::format("--protocol swirl --preset {} --log-stack {}", swirl::preset_name(*preset),
                       statement.swirl.log_stacked_height);
  }
  const circle::Settings& settings = statement.circle;
  return fmt::format(
      "--hash {} --pow-bits {} --queries {} --log-blowup {} --fold-step {} --log-last-layer {}{}",
      circle::hash_name(settings.hash), settings.pow_bits, settings.n_queries, settings.log_blowup,
      settings.fold_step, settings.log_last_layer,
      settings.log_lifting ? fmt::format(" --log-lifting {}", *settings.log_lifting) : "");
}

Statement with_printable_names(Statement statement) {
  for (TableRows& table : statement.tables) table.name = printable(table.name);
  for (const auto& [name, value] : std::exchange(statement.public_values, {})) {
    statement.public_values[printable(name)] = value;
  }
  return statement;
}

}  // namespace gyre::cli
