#include "gyre/swirl/format/files.hpp"

#include <algorithm>

#include "gyre/air/definition.hpp"
#include "gyre/air/file_frame.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/swirl/format/codec.hpp"

namespace gyre::swirl {
namespace {

Digest read_digest(ByteReader& in) {
  Digest digest;
  std::ranges::transform(in.digest(), digest.begin(), [&](uint32_t word) {
    if (word >= BabyBear::kModulus) {
      fail_input("the digest before byte {} is not reduced", in.position());
    }
    return BabyBear::from(word);
  });
  return digest;
}

void write_header(ByteWriter& out, const Header& header) {
  out.words(header.air_digest);
  out.string(encode(header.params));
  out.u32(header.key_size.n_columns);
  out.u32(header.key_size.most_constraints);
  out.u32(header.key_size.most_interactions);
  out.words(integers_of(header.key_hash));
  out.list(header.tables, [&](const TableHeader& table) {
    out.string(table.name);
    out.list(table.public_names, [&](const std::string& name) { out.string(name); });
    out.words(integers_of(table.fixed_root));
  });
}

Header read_header(ByteReader& in) {
  Header header{in.digest(), decode_params(in.string())};
  header.key_size = {0, in.u32(), in.u32(), in.u32()};
  header.key_hash = read_digest(in);
  header.key_size.n_tables = in.u32();
  require_range("the number of tables", header.key_size.n_tables, 1, air::kMaxTables);
  // Each is a value of an AIR file, and a short one takes more memory than bytes.
  size_t n_names = 0;
  const auto read_name = [&] {
    require_range("the number of names", ++n_names, 1, io::kMaxJsonValues);
    return in.string();
  };
  while (header.tables.size() < header.key_size.n_tables) {
    header.tables.push_back({read_name(), in.list(read_name), read_digest(in)});
  }
  return header;
}

}  // namespace

Header header_of(const air::Definition& air, const gyre::Digest& air_digest, const Key& key) {
  Header header{air_digest, key.params, size_of(key), key.hash};
  for (size_t i = 0; i < air.tables.size(); ++i) {
    TableHeader& table = header.tables.emplace_back(TableHeader{air.tables[i].name});
    for (const uint32_t index : air.tables[i].publics)
      table.public_names.push_back(air.publics[index]);
    table.fixed_root = key.tables[i].preprocessed.value_or(Preprocessed{}).root;
  }
  return header;
}

bool ProofFile::names_everything() const {
  const auto names_all = [](const TableHeader& table, const std::optional<TableClaim>& claim) {
    return !claim || claim->public_values.size() == table.public_names.size();
  };
  return std::ranges::equal(header.tables, proof.tables, names_all);
}

std::string encode(const ProofFile& file, std::string room) {
  ByteWriter out(std::move(room));
  air::write_file_header(out, air::FileKind::kProof, Protocol::kSwirl);
  write_header(out, file.header);
  return encode(file.proof, out.take());
}

ProofFile decode_proof_file(std::string_view bytes) {
  ByteReader in(bytes);
  air::read_file_header(in, air::FileKind::kProof, Protocol::kSwirl);
  ProofFile file{read_header(in)};
  file.proof = blaming(fmt::format("in OpenVM's proof, from byte {} on", in.position()),
                       [&] { return decode_proof(bytes.substr(in.position())); });
  if (!file.names_everything()) {
    fail_input("its header does not name the tables and public values that it has");
  }
  return file;
}

std::string encode(const KeyFile& file) {
  if (!file.pins) return encode(*file.key);
  ByteWriter out;
  air::write_file_header(out, air::FileKind::kKey, Protocol::kSwirl);
  out.words(file.pins->air_digest);
  out.string(encode(*file.key));
  for (size_t i = 0; i < file.pins->heights.size(); ++i) {
    out.string(file.pins->table_names[i]);
    out.u32(static_cast<uint32_t>(air::n_rows_of(file.pins->heights[i])));
  }
  return air::finish_with_checksum(out);
}

KeyFile decode_key_file(std::string_view bytes) {
  if (is_upstream_key(bytes)) return {std::make_shared<Key>(decode_key(bytes))};
  ByteReader in(bytes);
  air::read_file_header(in, air::FileKind::kKey, Protocol::kSwirl);
  Pins pins{in.digest()};
  const auto key = std::make_shared<Key>(decode_key(in.raw(in.u32())));
  while (pins.heights.size() < key->tables.size()) {
    pins.table_names.push_back(in.string());
    const uint32_t n_rows = in.u32();
    if ((n_rows & (n_rows - 1)) != 0) fail_input("a table has {} rows", n_rows);
    pins.heights.emplace_back();
    if (n_rows != 0) pins.heights.back() = std::countr_zero(n_rows);
  }
  air::require_checksum_at_end(in, bytes);
  return {key, std::move(pins)};
}

bool is_upstream_proof(std::string_view bytes) {
  return bytes.size() >= sizeof(uint32_t) && ByteReader(bytes).u32() == kCodecVersion;
}

// The first byte is `l_skip`, and none that is printable could be.
bool is_upstream_key(std::string_view bytes) {
  return !bytes.empty() && static_cast<uint8_t>(bytes[0]) < ' ';
}

gyre::Digest integers_of(const Digest& digest) {
  gyre::Digest integers;
  std::ranges::transform(digest, integers.begin(), &BabyBear::integer);
  return integers;
}

air::Heights heights_of(const Proof& proof) {
  return map_vector(proof.tables, [](const std::optional<TableClaim>& claim) {
    return claim ? std::optional(claim->log_rows) : std::nullopt;
  });
}

std::map<std::string, uint32_t> public_values_of(const ProofFile& file) {
  std::map<std::string, uint32_t> values;
  for (size_t i = 0; i < file.proof.tables.size(); ++i) {
    const std::optional<TableClaim>& claim = file.proof.tables[i];
    for (size_t k = 0; claim && k < claim->public_values.size(); ++k) {
      values.emplace(file.header.tables[i].public_names[k], claim->public_values[k].integer());
    }
  }
  return values;
}

}  // namespace gyre::swirl
