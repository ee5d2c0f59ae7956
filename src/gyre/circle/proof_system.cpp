#include "gyre/circle/proof_system.hpp"

#include <nlohmann/json.hpp>

#include "gyre/base/rejection.hpp"
#include "gyre/circle/statement.hpp"
#include "gyre/circle/verifier/verifier.hpp"
#include "gyre/protocol/inputs.hpp"
#include "gyre/protocol/proof_system.hpp"

namespace gyre::circle {
namespace {

using protocol::AirState;
using protocol::SettingsFlags;

Statement statement_of(const Shape& shape, const Security& security,
                       std::span<const PublicValue> public_values = {}) {
  Statement statement{.protocol = Protocol::kCircle,
                      .circle = shape.settings,
                      .security_bits = security.bits,
                      .proven_bits = security.proven_bits,
                      .is_hiding = shape.is_hiding};
  for (const auto& [name, log_rows] : shape.tables) {
    statement.tables.push_back({name, log_rows == 0 ? 0 : uint64_t{1} << log_rows});
  }
  for (const auto& [name, value] : public_values) statement.public_values[name] = value.value;
  return statement;
}

struct ProofFile final : protocol::ProofState {
  Proof proof;
  Security security;

  Statement statement() const override {
    return statement_of(proof.shape, security, proof.public_values);
  }
  std::string exported() const override { return to_stwo_json(proof.stark, proof.shape.settings); }
  std::string exported_statement() const override { return statement_json(proof); }

  std::vector<protocol::ProofPart> parts() const override {
    protocol::ProofDivider divider(proof, bytes.size());
    StarkProof& stark = divider.rest().stark;
    divider.take("queried values", stark.queried_values);
    divider.take("Merkle witnesses", stark.witnesses);
    divider.take("FRI layers", stark.fri_layers, stark.last_layer);
    divider.take("samples", stark.samples);
    divider.take("roots", stark.roots);
    divider.take("lookup sums", divider.rest().lookup_sums);
    return divider.finish();
  }
};

struct KeyFile final : protocol::KeyState {
  Key key;
  Security security;

  Protocol protocol() const override { return Protocol::kCircle; }
  std::string bytes() const override { return encode(key); }
  std::optional<Digest> air_digest() const override { return key.shape.air_digest; }
  bool is_hiding() const override { return key.shape.is_hiding; }
  Statement statement() const override { return statement_of(key.shape, security); }
  std::string exported() const override { return key_json(key); }
};

std::shared_ptr<KeyFile> state_of_key(Key key, const Security& security) {
  const auto file = std::make_shared<KeyFile>();
  file->key = std::move(key);
  file->security = security;
  return file;
}

Digest ask_for_fixed_root(const AirState& air, const StarkLayout& layout,
                          const protocol::FixedRoots& fixed_roots) {
  if (air.definition.recipe) require_affordable(layout);  // The proof sets its formulas' heights.
  // A file that cannot be read is the caller's fault, but one of another height is the proof's.
  for (const Component& component : layout.components) {
    for (const uint32_t group : component.table->fixed_groups) air.fixed_group(group);
  }
  rejecting([&] { require_fixed_heights(layout, fixed_values_of(air)); });
  require_affordable(layout);
  return fixed_roots(statement_of(shape_of(layout, air.digest), security_of(layout))).at(0);
}

Settings settings_from(const SettingsFlags& flags, Settings base) {
  if (flags.hash) base.hash = hash_named(*flags.hash);
  base.pow_bits = flags.pow_bits.value_or(base.pow_bits);
  base.n_queries = flags.n_queries.value_or(base.n_queries);
  base.log_blowup = flags.log_blowup.value_or(base.log_blowup);
  base.fold_step = flags.fold_step.value_or(base.fold_step);
  base.log_last_layer = flags.log_last_layer.value_or(base.log_last_layer);
  if (flags.log_lifting) base.log_lifting = flags.log_lifting;
  base.validate();
  if (flags.n_queries) base.require_number_of_queries();
  return base;
}

class CircleSystem final : public protocol::ProofSystem {
 public:
  CircleSystem() : ProofSystem({Protocol::kCircle, Field::kM31, RowOrder::kStored, true, true}) {}

  void require_provable(const air::Definition& air) const override {
    circle::require_provable(air);
  }

  air::Degrees degree_limits(const AirState& /*air*/,
                             const ProveOptions& /*options*/) const override {
    return kDegreeLimits;
  }

  void require_complete(const AirState& air, const std::optional<gyre::Key>& key) const override {
    if (key) air.require_key(*key);
  }

  std::shared_ptr<protocol::ProofState> read_proof(std::string bytes) const override {
    const auto file = std::make_shared<ProofFile>();
    file->proof = decode_proof(bytes);
    file->security = security_of(file->proof.shape.settings, size_of(file->proof));
    file->bytes = std::move(bytes);
    return file;
  }

  std::shared_ptr<protocol::KeyState> read_key(std::string_view bytes) const override {
    const Key key = decode_key(bytes);
    return state_of_key(key, security_of(key.shape.settings, size_of(key.shape)));
  }

  Statement verify(const AirState& air, std::string_view bytes, const VerifyOptions& options,
                   const protocol::FixedRoots& fixed_roots) const override {
    if (!options.cached_roots.empty())
      air.require_protocol(Protocol::kSwirl, "a root of cached columns");
    const Key* key = options.key ? &key_for(air, *options.key) : nullptr;
    const Proof proof = rejecting([&] { return decode_proof(bytes); });
    const auto fixed_root = [&](const StarkLayout& layout) {
      if (key == nullptr) return ask_for_fixed_root(air, layout, fixed_roots);
      expect(proof.shape.is_hiding == key->shape.is_hiding,
             key->shape.is_hiding ? "it is revealed, and the key is for hidden proofs"
                                  : "it is hidden, and the key is for revealed proofs");
      expect(proof.shape.settings == key->shape.settings, "its settings are not the key's");
      expect(proof.shape.tables == key->shape.tables, "its heights are not the key's");
      return key->fixed_root;
    };
    const Security security =
        verify_proof({air.definition, air.digest, options.min_security_bits, fixed_root}, proof);
    return proved_statement(air.definition, proof, security);
  }

  std::optional<std::string_view> first_flag(const SettingsFlags& flags) const override {
    if (flags.hash) return "--hash";
    if (flags.pow_bits) return "--pow-bits";
    if (flags.n_queries) return "--queries";
    if (flags.log_blowup) return "--log-blowup";
    if (flags.fold_step) return "--fold-step";
    if (flags.log_last_layer) return "--log-last-layer";
    if (flags.log_lifting) return "--log-lifting";
    return std::nullopt;
  }

  void apply(const SettingsFlags& flags, ProveOptions& options) const override {
    options.circle = settings_from(flags, options.circle);
  }

  void inherit(SettingsFlags& flags, const SettingsFlags& defaults) const override {
    using Flags = SettingsFlags;
    flags.inherit(defaults, &Flags::hash, &Flags::pow_bits, &Flags::n_queries, &Flags::log_blowup,
                  &Flags::fold_step, &Flags::log_last_layer, &Flags::log_lifting);
  }

  bool agree(const SettingsFlags& flags, const Statement& statement) const override {
    return settings_from(flags, statement.circle) == statement.circle;
  }

  std::string flags_text(const Statement& statement) const override {
    const Settings& settings = statement.circle;
    return fmt::format(
        "--hash {} --pow-bits {} --queries {} --log-blowup {} --fold-step {} --log-last-layer {}{}",
        hash_name(settings.hash), settings.pow_bits, settings.n_queries, settings.log_blowup,
        settings.fold_step, settings.log_last_layer,
        settings.log_lifting ? fmt::format(" --log-lifting {}", *settings.log_lifting) : "");
  }

  std::string security_text(const Statement& statement) const override {
    return fmt::format("  security: {} bits (conjectured), {} proven, {}\n",
                       statement.security_bits, statement.proven_bits,
                       hash_name(statement.circle.hash));
  }

  void add_settings(nlohmann::ordered_json& json, const Statement& statement) const override {
    using Json = nlohmann::ordered_json;
    const Settings& settings = statement.circle;
    json["settings"] = {
        {"hash", hash_name(settings.hash)},
        {"pow_bits", settings.pow_bits},
        {"queries", settings.n_queries},
        {"log_blowup", settings.log_blowup},
        {"fold_step", settings.fold_step},
        {"log_last_layer", settings.log_last_layer},
        {"log_lifting", settings.log_lifting ? Json(*settings.log_lifting) : Json()}};
  }
};

}  // namespace

const protocol::ProofSystem& proof_system() {
  static const CircleSystem system;
  return system;
}

gyre::Proof proof_file_of(Proof proof, const Security& security) {
  const auto file = std::make_shared<ProofFile>();
  file->bytes = encode(proof);
  file->proof = std::move(proof);
  file->security = security;
  return {file};
}

gyre::Key key_file_of(Key key, const Security& security) {
  return {state_of_key(std::move(key), security)};
}

const Key& key_for(const AirState& air, const gyre::Key& key) {
  air.require_key(key);
  return dynamic_cast<const KeyFile&>(state_of(key)).key;
}

FixedValues fixed_values_of(const AirState& air) {
  return [&air](uint32_t group) -> const io::HostTable& { return air.fixed_group(group); };
}

std::vector<M31> public_elements(const AirState& air, const PublicValues& values) {
  return map_vector(protocol::ordered_public_values(air, values),
                    [](uint32_t value) { return M31{value}; });
}

Statement proved_statement(const air::Definition& air, const Proof& proof,
                           const Security& security) {
  std::vector<PublicValue> constrained;
  for (size_t i = 0; i < air.tables.size(); ++i) {
    if (proof.shape.tables[i].log_rows == 0) continue;
    for (const uint32_t index : air.tables[i].publics) {
      constrained.push_back(proof.public_values[index]);
    }
  }
  return statement_of(proof.shape, security, constrained);
}

}  // namespace gyre::circle
