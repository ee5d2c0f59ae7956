#include "gyre/protocol/verdict_json.hpp"

#include "gyre/protocol/choice.hpp"

namespace gyre::protocol {

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

void add_statement(Json& json, const Statement& statement) {
  json["protocol"] = protocol_name(statement.protocol);
  json["public"] = statement.public_values;
  json["heights"] = Json::object();
  for (const TableRows& table : statement.tables) {
    json["heights"][table.name] = table.n_rows == 0 ? Json() : Json(table.n_rows);
  }
  json["hiding"] = statement.is_hiding;
  json["security_bits"] = statement.security_bits;
  json["proven_bits"] = statement.proven_bits;
  proof_system_of(statement.protocol).add_settings(json, statement);
}

Json verdict_json(const Verdict& verdict) {
  Json json{{"ok", verdict.accepted}, {"accepted", verdict.accepted}};
  if (verdict) {
    add_statement(json, verdict.statement);
  } else {
    json["error"] = verdict.reason;
  }
  return json;
}

}  // namespace gyre::protocol
