#include "gyre/swirl/proof_system.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "gyre/base/rejection.hpp"
#include "gyre/base/text.hpp"
#include "gyre/math/hash.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/proof_system.hpp"
#include "gyre/swirl/air_rules.hpp"
#include "gyre/swirl/format/codec.hpp"
#include "gyre/swirl/keygen/keygen.hpp"
#include "gyre/swirl/layout.hpp"
#include "gyre/swirl/verifier/verifier.hpp"

namespace gyre::swirl {
namespace {

using protocol::AirState;
using protocol::SettingsFlags;

Statement statement_of(const Params& params, const Digest& key_hash, const KeySize& key_size) {
  const uint32_t n_bits = security_bits(params, key_size);
  return {.protocol = Protocol::kSwirl,
          .swirl = params,
          .key_hash = integers_of(key_hash),
          .security_bits = n_bits,
          .proven_bits = n_bits};
}

Statement statement_of(const ProofFile& file) {
  const Header& header = file.header;
  Statement statement = statement_of(header.params, header.key_hash, header.key_size);
  statement.public_values = public_values_of(file);
  for (size_t i = 0; i < header.tables.size(); ++i) {
    TableRows& table = statement.tables.emplace_back(TableRows{header.tables[i].name});
    const std::optional<TableClaim>& claim = file.proof.tables[i];
    if (!claim) continue;
    table.n_rows = air::n_rows_of(claim->log_rows);
    table.cached_roots = map_vector(claim->cached_roots, integers_of);
  }
  return statement;
}

struct ProofFileState final : protocol::ProofState {
  ProofFile file;

  Statement statement() const override { return statement_of(file); }
  std::string exported() const override { return encode(file.proof); }
  std::string exported_statement() const override { return statement_json(file); }

  std::vector<protocol::ProofPart> parts() const override {
    protocol::ProofDivider divider(file, bytes.size());
    Proof& proof = divider.rest().proof;
    const auto take_from_queries = [&](std::string_view name, auto list) {
      for (WhirRound& round : proof.whir.rounds) {
        for (std::vector<QueryOpening>& tree : round.openings) {
          for (QueryOpening& opening : tree) (opening.*list).clear();
        }
      }
      divider.take(name);
    };
    take_from_queries("queried values", &QueryOpening::rows);
    take_from_queries("Merkle witnesses", &QueryOpening::path);
    for (WhirRound& round : proof.whir.rounds) round.folds.clear();
    divider.take("WHIR rounds", proof.whir.final_coefficients);
    proof.stacking = {};
    divider.take("stacking");
    divider.take("column openings", proof.zerocheck.openings);
    proof.zerocheck = {};
    divider.take("zerocheck");
    divider.take("lookup layers", proof.gkr.layers);
    return divider.finish();
  }
};

struct KeyFileState final : protocol::KeyState {
  KeyFile file;

  explicit KeyFileState(KeyFile contents) : file(std::move(contents)) {}

  Protocol protocol() const override { return Protocol::kSwirl; }
  std::string bytes() const override { return encode(file); }
  std::string exported() const override { return encode(*file.key); }

  std::optional<gyre::Digest> air_digest() const override {
    return file.pins ? std::optional(file.pins->air_digest) : std::nullopt;
  }

  Statement statement() const override {
    const Key& key = *file.key;
    Statement statement = statement_of(key.params, key.hash, size_of(key));
    for (size_t i = 0; file.pins && i < key.tables.size(); ++i) {
      statement.tables.push_back(
          {file.pins->table_names[i], air::n_rows_of(file.pins->heights[i])});
    }
    return statement;
  }
};

// Committing to the fixed columns is costly. So the key is made with the roots that the proof
// claims, and those are checked last, when all else has passed.
ProofFile verify_without_key(const AirState& air, std::string_view bytes,
                             uint32_t min_security_bits, const protocol::FixedRoots& fixed_roots) {
  require_all_constraints(air.definition);
  const std::vector<uint32_t> log_rows = protocol::fixed_log_rows(air);
  expect(!is_upstream_proof(bytes),
         "it is in OpenVM's codec, which can be verified only with a key");
  ProofFile file = rejecting([&] { return decode_proof_file(bytes); });
  const Header& header = file.header;
  expect(header.air_digest == air.digest && header.tables.size() == log_rows.size(),
         "it is a proof of another AIR");
  expect(preset_of(header.params).has_value(),
         "its settings are not a preset's, so it can be verified only with a key");

  const std::vector<Digest> roots = map_vector(header.tables, &TableHeader::fixed_root);
  Key key = rejecting([&] { return draft_key(air.definition, header.params, log_rows); });
  finish_key(key, roots);
  expect(header.key_hash == key.hash,
         "it was not made with the key that the AIR and its fixed columns give; if it was made "
         "with another, give that one");
  verify_proof_file({air.definition, air.digest, key, min_security_bits}, file);

  if (!air.definition.fixed_groups.empty()) {
    require_affordable(air.definition, key);
    expect(std::ranges::equal(fixed_roots(statement_of(file)), roots, {}, {}, integers_of),
           "it was made with other fixed columns");
  }
  return file;
}

ProofFile verify_with_key(const AirState& air, std::string_view bytes, const gyre::Key& given,
                          uint32_t min_security_bits) {
  require_agreement(air, given);
  const KeyFile& pinned = key_for(air, given);
  const Key& key = *pinned.key;
  ProofFile file = rejecting([&] {
    if (!is_upstream_proof(bytes)) return decode_proof_file(bytes);
    return ProofFile{header_of(air.definition, air.digest, key), decode_proof(bytes)};
  });
  verify_proof_file({air.definition, air.digest, key, min_security_bits}, file);
  expect(!pinned.pins || heights_of(file.proof) == pinned.pins->heights,
         "its heights are not the key's");
  return file;
}

Settings settings_from(const SettingsFlags& flags) {
  Settings settings{.log_stacked_height = flags.log_stack};
  if (flags.preset) settings.preset = preset_named(*flags.preset);
  if (flags.params) {
    if (flags.preset || flags.log_stack) {
      fail_input("--params gives every setting, so leave out --preset and --log-stack");
    }
    settings.params = load_params(*flags.params);
  }
  return settings;
}

void require_cached_groups(const AirState& air, const VerifyOptions& options) {
  for (const auto& [name, roots] : options.cached_roots) {
    const air::Table& table = air.definition.tables[protocol::table_named(air.definition, name)];
    if (roots.size() != table.cached.size()) {
      fail_input("table {} has {} of cached columns, and is required to have {}", quote(name),
                 counted(table.cached.size(), "group"), counted(roots.size(), "root"));
    }
  }
}

void expect_cached_roots(const Statement& statement, const VerifyOptions& options) {
  for (const TableRows& table : statement.tables) {
    const auto required = options.cached_roots.find(table.name);
    if (required != options.cached_roots.end() && table.cached_roots != required->second) {
      throw Rejection(fmt::format("it does not have the required cached columns in table {}",
                                  quote(table.name)));
    }
  }
}

class SwirlSystem final : public protocol::ProofSystem {
 public:
  SwirlSystem() : ProofSystem({Protocol::kSwirl, Field::kBabyBear, RowOrder::kExecution, false}) {}

  void require_provable(const air::Definition& air) const override { swirl::require_provable(air); }

  air::Degrees degree_limits(const AirState& air, const ProveOptions& options) const override {
    const uint32_t most = options.key ? key_for(air, *options.key).key->params.max_degree
                                      : max_degree_of(options.swirl);
    return {most, most};
  }

  void require_complete(const AirState& air, const std::optional<gyre::Key>& key) const override {
    if (key) return require_agreement(air, *key);
    require_all_constraints(air.definition);
  }

  std::optional<air::Definition> completed_by(const AirState& air,
                                              const gyre::Key& key) const override {
    if (std::ranges::all_of(air.definition.tables, states_constraints)) return std::nullopt;
    return with_constraints_of(*key_for(air, key).key, air.definition);
  }

  bool is_upstream(std::string_view bytes, air::FileKind kind) const override {
    return kind == air::FileKind::kKey ? is_upstream_key(bytes) : is_upstream_proof(bytes);
  }

  std::shared_ptr<protocol::ProofState> read_proof(std::string bytes) const override {
    if (is_upstream_proof(bytes)) {
      fail_input("it is in OpenVM's codec, which can be read only with a key, by a verifier");
    }
    const auto state = std::make_shared<ProofFileState>();
    state->file = decode_proof_file(bytes);
    state->bytes = std::move(bytes);
    return state;
  }

  std::shared_ptr<protocol::KeyState> read_key(std::string_view bytes) const override {
    try {
      return std::make_shared<KeyFileState>(decode_key_file(bytes));
    } catch (const Error& error) {
      if (!is_upstream_key(bytes)) throw;
      fail_input("it is not Gyre's, and as OpenVM's verifying key in postcard: {}", error.what());
    }
  }

  Statement verify(const AirState& air, std::string_view bytes, const VerifyOptions& options,
                   const protocol::FixedRoots& fixed_roots) const override {
    const uint32_t least = options.min_security_bits;
    require_cached_groups(air, options);
    Statement statement =
        statement_of(options.key ? verify_with_key(air, bytes, *options.key, least)
                                 : verify_without_key(air, bytes, least, fixed_roots));
    expect_cached_roots(statement, options);
    return statement;
  }

  std::optional<std::string_view> first_flag(const SettingsFlags& flags) const override {
    if (flags.preset) return "--preset";
    if (flags.log_stack) return "--log-stack";
    if (flags.params) return "--params";
    return std::nullopt;
  }

  void apply(const SettingsFlags& flags, ProveOptions& options) const override {
    if (first_flag(flags)) options.swirl = settings_from(flags);
  }

  void inherit(SettingsFlags& flags, const SettingsFlags& defaults) const override {
    if (flags.params) return;
    if (!first_flag(flags)) flags.params = defaults.params;
    flags.inherit(defaults, &SettingsFlags::preset, &SettingsFlags::log_stack);
  }

  bool agree(const SettingsFlags& flags, const Statement& statement) const override {
    const Settings given = settings_from(flags);
    const Params& params = statement.swirl;
    return given.params.value_or(params) == params &&
           flags.log_stack.value_or(params.log_stacked_height) == params.log_stacked_height &&
           (!flags.preset || preset_of(params) == given.preset);
  }

  std::string flags_text(const Statement& statement) const override {
    const std::optional<Preset> preset = preset_of(statement.swirl);
    if (!preset) return params_json(statement.swirl);
    return fmt::format("--protocol swirl --preset {} --log-stack {}", preset_name(*preset),
                       statement.swirl.log_stacked_height);
  }

  std::string security_text(const Statement& statement) const override {
    const std::optional<Preset> preset = preset_of(statement.swirl);
    return fmt::format(
        "  key: {}\n  security: {} bits (proven, by OpenVM's calculation), {}, stacked height "
        "2^{}\n",
        to_hex(statement.key_hash), statement.security_bits,
        preset ? fmt::format("preset {}", preset_name(*preset)) : "no preset",
        statement.swirl.log_stacked_height);
  }

  void add_settings(nlohmann::ordered_json& json, const Statement& statement) const override {
    using Json = nlohmann::ordered_json;
    const std::optional<Preset> preset = preset_of(statement.swirl);
    json["settings"] = {{"preset", preset ? Json(preset_name(*preset)) : Json()},
                        {"log_stack", statement.swirl.log_stacked_height},
                        {"params", Json::parse(params_json(statement.swirl))}};
    json["key_hash"] = to_hex(statement.key_hash);
    Json& cached_roots = json["cached_roots"] = Json::object();
    for (const auto& [name, n_rows, roots] : statement.tables) {
      for (const gyre::Digest& root : roots) cached_roots[name].push_back(to_hex(root));
    }
  }
};

}  // namespace

const protocol::ProofSystem& proof_system() {
  static const SwirlSystem system;
  return system;
}

gyre::Proof proof_file_of(ProofFile file, std::string room) {
  const auto state = std::make_shared<ProofFileState>();
  state->bytes = encode(file, std::move(room));
  state->file = std::move(file);
  return {state};
}

gyre::Key key_file_of(KeyFile file) { return {std::make_shared<KeyFileState>(std::move(file))}; }

const KeyFile& contents_of(const gyre::Key& key) {
  const auto* state = dynamic_cast<const KeyFileState*>(&state_of(key));
  if (state == nullptr)
    fail_input("{} is for the protocol circle, not swirl", state_of(key).origin);
  return state->file;
}

const KeyFile& key_for(const AirState& air, const gyre::Key& key) {
  air.require_key(key);
  return contents_of(key);
}

void require_agreement(const AirState& air, const gyre::Key& key) {
  const KeyFile& file = key_for(air, key);
  blaming(state_of(key).origin + " was made for another AIR than " + air.definition.origin,
          [&] { require_agreement(air.definition, *file.key); });
}

void require_affordable(const air::Definition& air, const Key& key) {
  const uint32_t log_codeword_size = key.params.log_codeword_size(0);
  uint64_t n_cells = 0;
  uint64_t n_stacked_columns = 0;
  for (size_t i = 0; i < key.tables.size(); ++i) {
    const air::Table& table = air.tables[i];
    const std::optional<Preprocessed>& fixed = key.tables[i].preprocessed;
    if (!fixed) continue;
    const uint32_t log_most =
        std::max(protocol::require_bounded_height(table, fixed->log_rows) + 5, 25U);
    if (log_codeword_size > log_most) {
      fail_input(
          "verifying needs a key (from `gyre key`): under the proof's settings the fixed columns "
          "of table {} have a codeword of 2^{} rows, and the limit is 2^{}",
          quote(table.name), log_codeword_size, log_most);
    }
    n_cells += uint64_t{table.fixed_columns.size()} << fixed->log_rows;
    n_stacked_columns += fixed->stacked_width;
  }
  protocol::require_bounded_total(n_stacked_columns << log_codeword_size,
                                  std::max(n_cells << 5, uint64_t{1} << 28));
}

}  // namespace gyre::swirl
