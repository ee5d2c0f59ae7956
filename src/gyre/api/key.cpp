#include "gyre/air/file_frame.hpp"
#include "gyre/api/protocols.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/io/file.hpp"
#include "gyre/swirl/keygen/agreement.hpp"
#include "gyre/swirl/format/key_codec.hpp"

namespace gyre {
namespace {

constexpr size_t kMostKeyBytes = size_t{64} << 20;

Key key_from(std::string_view bytes, const std::string& origin) {
  const auto state = std::make_shared<detail::KeyState>();
  state->origin = origin;
  const bool is_upstream = swirl::is_upstream_key(bytes);
  try {
    if (!is_upstream && !bytes.starts_with("GYRE")) {
      fail_input("it is neither Gyre's key file nor OpenVM's verifying key in postcard");
    }
    if (is_upstream ||
        air::protocol_of_file(bytes, air::FileKind::kKey) == air::FileProtocol::kSwirl) {
      state->contents = swirl::decode_key_file(bytes);
    } else {
      const circle::Shape& shape =
          state->contents.emplace<circle::Key>(circle::decode_key(bytes)).shape;
      state->circle_security = circle::security_of(shape.settings, circle::size_of(shape));
    }
  } catch (const Error& error) {
    fail_input("{}: not a valid key: {}{}", origin,
               is_upstream ? "it is not Gyre's, and as OpenVM's verifying key in postcard: " : "",
               error.what());
  }
  return {state};
}

const swirl::KeyFile* as_swirl(const Key& key) {
  return std::get_if<swirl::KeyFile>(&state_of(key).contents);
}

const circle::Key& as_circle(const Key& key) {
  return std::get<circle::Key>(state_of(key).contents);
}

void require_protocol_of(const detail::AirState& air, const Key& key) {
  air.require_protocol(as_swirl(key) != nullptr ? Protocol::kSwirl : Protocol::kCircle,
                       state_of(key).origin);
}

void require_digest_of(const detail::AirState& air, const Key& key, const Digest& pinned) {
  if (pinned != air.digest) {
    fail_input("{} was made for another AIR than {}", state_of(key).origin, air.definition.origin);
  }
}

Statement statement_of(const swirl::KeyFile& file) {
  const swirl::Key& key = *file.key;
  Statement statement{.protocol = Protocol::kSwirl,
                      .swirl = key.params,
                      .key_hash = swirl::integers_of(key.hash),
                      .security_bits = swirl::security_bits(key.params, swirl::size_of(key))};
  statement.proven_bits = statement.security_bits;
  for (size_t i = 0; file.pins && i < key.tables.size(); ++i) {
    statement.tables.push_back({file.pins->table_names[i], air::n_rows_of(file.pins->heights[i])});
  }
  return statement;
}

}  // namespace

const circle::Key& detail::circle_key_for(const AirState& air, const Key& key) {
  require_protocol_of(air, key);
  require_digest_of(air, key, as_circle(key).shape.air_digest);
  return as_circle(key);
}

const swirl::KeyFile& detail::swirl_key_for(const AirState& air, const Key& key) {
  require_protocol_of(air, key);
  const auto& file = std::get<swirl::KeyFile>(state_of(key).contents);
  if (file.pins) require_digest_of(air, key, file.pins->air_digest);
  return file;
}

void detail::require_agreement(const AirState& air, const Key& key) {
  const swirl::KeyFile& file = swirl_key_for(air, key);
  try {
    swirl::require_agreement(air.definition, *file.key);
  } catch (const Error& error) {
    fail_input("{} was made for another AIR than {}: {}", state_of(key).origin,
               air.definition.origin, error.what());
  }
}

void detail::fail_other_fixed_columns(const AirState& air, const Key& key) {
  fail_input("the fixed columns of {} are not those that {} pins", air.definition.origin,
             state_of(key).origin);
}

Key Key::from_bytes(std::string_view bytes) { return key_from(bytes, "the key"); }

Key Key::load(const std::filesystem::path& path) {
  return key_from(io::read_file(path, kMostKeyBytes), io::display(path));
}

std::string Key::bytes() const {
  return std::visit([](const auto& contents) { return encode(contents); },
                    state_of(*this).contents);
}

void Key::save(const std::filesystem::path& path) const { io::write_file(path, bytes()); }

Statement Key::statement() const {
  if (const swirl::KeyFile* file = as_swirl(*this)) return statement_of(*file);
  return detail::statement_of(as_circle(*this).shape, state_of(*this).circle_security);
}

std::string Key::export_key() const {
  if (const swirl::KeyFile* file = as_swirl(*this)) return swirl::encode(*file->key);
  return circle::key_json(as_circle(*this));
}

}  // namespace gyre
