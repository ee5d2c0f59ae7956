#include "gyre/web/verify.hpp"

#include <set>

#include "gyre/base/fail.hpp"
#include "gyre/comm/groups.hpp"
#include "gyre/cpu/cpu_ops.hpp"
#include "gyre/protocol/choice.hpp"
#include "gyre/protocol/plain_air.hpp"
#include "gyre/protocol/verdict_json.hpp"
#include "gyre/shard/rank.hpp"

// The verifier's bounds on what a proof states assume this. A size that wrapped could pass them.
static_assert(sizeof(size_t) == 8, "build with -sMEMORY64");

namespace gyre::web {
namespace {

using protocol::Json;

struct Request {
  std::string_view air;
  std::string_view proof;
  std::optional<std::string_view> key;
  const char* public_path = nullptr;
  const char* protocol = nullptr;
  uint32_t min_security_bits = 0;
};

// As `gyre::verify`, with the CPU's operations in place of a Device, which would link the runtime.
Verdict verify_on_one_rank(const Air& air, std::string_view proof, const VerifyOptions& options) {
  return protocol::verify(air, proof, options, [&](const Statement& claimed) {
    cpu::CpuOps ops;
    SoloGroup group;
    shard::Rank rank(ops, group);
    return fixed_roots_on(rank, state_of(protocol::plain_air(air, claimed)), claimed);
  });
}

std::set<std::string> missing_files(const air::Definition& air) {
  std::set<std::string> files;
  for (const air::FixedGroup& group : air.fixed_groups) {
    std::error_code unreadable;
    if (!group.has_formulas() && !std::filesystem::exists(air.folder / group.file, unreadable)) {
      files.insert(group.file);
    }
  }
  return files;
}

Json answer(const Request& request) {
  std::set<std::string> missing;
  try {
    AirOptions air_options;
    if (request.protocol != nullptr) air_options.protocol = protocol_named(request.protocol);
    const Air air = Air::parse(request.air, air_options);
    VerifyOptions options{.min_security_bits = request.min_security_bits};
    if (request.key) options.key = Key::from_bytes(*request.key);
    if (request.public_path != nullptr) {
      options.public_values = load_public_values(air, request.public_path);
    }
    if (!request.key) missing = missing_files(state_of(air).definition);
    return protocol::verdict_json(verify_on_one_rank(air, request.proof, options));
  } catch (...) {
    Json json{{"ok", false}, {"error", current_error().what()}};
    if (!missing.empty()) json["missing_files"] = missing;
    return json;
  }
}

}  // namespace
}  // namespace gyre::web

const char* gyre_web_verify(const char* air, size_t air_bytes, const char* proof,
                            size_t proof_bytes, const char* key, size_t key_bytes,
                            const char* public_path, const char* protocol,
                            const uint32_t* min_security_bits) {
  gyre::web::Request request{.air = {air, air_bytes},
                             .proof = {proof, proof_bytes},
                             .public_path = public_path,
                             .protocol = protocol,
                             .min_security_bits = min_security_bits == nullptr
                                                      ? gyre::kDefaultMinSecurityBits
                                                      : *min_security_bits};
  if (key != nullptr) request.key.emplace(key, key_bytes);
  static std::string line;
  line = gyre::protocol::json_line(gyre::web::answer(request));
  return line.c_str();
}
