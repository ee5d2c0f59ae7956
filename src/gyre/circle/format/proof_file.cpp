#include "gyre/air/file_frame.hpp"
#include "gyre/base/utility.hpp"
#include "gyre/circle/format/proof.hpp"
#include "gyre/math/circle.hpp"
#include "gyre/math/hash.hpp"

namespace gyre::circle {
namespace {

// The one description of the formats. `io` is an Encoder or a Decoder.
template <class Io, class ShapeType>
void transfer_shape(Io& io, ShapeType& shape) {
  io.plain_digest(shape.air_digest);
  io(shape.settings, shape.tables);
}

template <class Io, class StarkType>
void transfer_stark(Io& io, StarkType& stark) {
  io(stark.roots, stark.samples, stark.witnesses, stark.queried_values, stark.nonce);
  io.list(stark.fri_layers, [&](auto& layer) { io(layer.values, layer.witness, layer.root); });
  io(stark.last_layer);
}

template <class Io, class ProofType>
void transfer_proof(Io& io, ProofType& proof) {
  io.header(air::FileKind::kProof, proof.shape);
  transfer_shape(io, proof.shape);
  io.list(proof.public_values, [&](auto& entry) { io(entry.name, entry.value); });
  io(proof.lookup_nonce, proof.lookup_sums);
  transfer_stark(io, proof.stark);
}

template <class Io, class KeyType>
void transfer_key(Io& io, KeyType& key) {
  io.header(air::FileKind::kKey, key.shape);
  transfer_shape(io, key.shape);
  io(key.fixed_root);
}

class Encoder {
 public:
  ByteWriter out;

  template <class... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }

  template <class T, class Each>
  void list(const std::vector<T>& items, Each each) {
    out.list(items, each);
  }

  void header(air::FileKind kind, const Shape& shape) {
    air::write_file_header(out, kind, Protocol::kCircle, shape.version());
  }

  void plain_digest(const Digest& digest) { put(digest); }

 private:
  void put(uint32_t value) { out.u32(value); }
  void put(uint64_t value) { out.u64(value); }
  void put(const std::string& text) { out.string(text); }
  void put(M31 value) { out.u32(value.value); }
  void put(const QM31& value) { (*this)(value[0], value[1], value[2], value[3]); }
  void put(const Digest& digest) { out.words(digest); }
  // A proof may open millions.
  void put(const std::vector<M31>& values) {
    out.count(values.size());
    out.words(words_of(values));
  }
  void put(const TableHeight& table) { (*this)(table.name, table.log_rows); }
  void put(const Settings& s) {
    (*this)(static_cast<uint32_t>(s.hash), s.pow_bits, s.log_blowup, s.n_queries, s.log_last_layer,
            s.fold_step, s.log_lifting.value_or(0));
  }
  void put(const FriLayerPaths& layer) { (*this)(layer.values, layer.nodes); }
  template <class T>
  void put(const ValuesAt<T>& opened) {
    (*this)(opened.positions, opened.values);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    list(items, [this](const T& item) { this->put(item); });
  }
};

class Decoder {
 public:
  ByteReader in;

  explicit Decoder(std::string_view bytes) : in(bytes) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }

  template <class T, class Each>
  void list(std::vector<T>& items, Each each) {
    items = in.list([&] {
      T item{};
      each(item);
      return item;
    });
    // An empty list takes far more memory than bytes, and a true proof has few.
    constexpr size_t kMostEmptyLists = 128;
    if (items.empty() && ++n_empty_lists_ > kMostEmptyLists)
      fail_input("it has too many empty lists");
  }

  void header(air::FileKind kind, Shape& shape) {
    shape.is_hiding = air::read_file_header(in, kind, Protocol::kCircle, air::kHidingVersion) ==
                      air::kHidingVersion;
  }

  void plain_digest(Digest& digest) { digest = in.digest(); }

 private:
  void get(uint32_t& value) { value = in.u32(); }
  void get(uint64_t& value) { value = in.u64(); }
  void get(std::string& text) { text = in.string(); }
  void get(M31& value) {
    value.value = in.u32();
    require_reduced(value.value < M31::kModulus);
  }
  void get(QM31& value) { (*this)(value[0], value[1], value[2], value[3]); }
  void get(Digest& digest) {
    plain_digest(digest);
    require_reduced(is_canonical(hash_, digest));
  }
  void get(TableHeight& table) {
    (*this)(table.name, table.log_rows);
    if (table.log_rows > kMaxLogDomainSize) fail_input("a table has 2^{} rows", table.log_rows);
  }
  void get(Settings& s) {
    s.hash = static_cast<Hash>(in.u32());
    (*this)(s.pow_bits, s.log_blowup, s.n_queries, s.log_last_layer, s.fold_step);
    if (const uint32_t log_lifting = in.u32(); log_lifting != 0) s.log_lifting = log_lifting;
    s.validate();
    s.require_number_of_queries();
    hash_ = s.hash;
  }
  template <class T>
  void get(std::vector<T>& items) {
    list(items, [this](T& item) { this->get(item); });
  }

  void require_reduced(bool is_reduced) const {
    if (!is_reduced) fail_input("the value before byte {} is not reduced", in.position());
  }

  Hash hash_ = Hash::kBlake2s;
  size_t n_empty_lists_ = 0;
};

}  // namespace

std::string encode(const Proof& proof) {
  Encoder encoder;
  transfer_proof(encoder, proof);
  return encoder.out.take();
}

std::string encode(const StarkProof& proof, const OpenedPaths& paths) {
  Encoder encoder;
  transfer_stark(encoder, proof);
  encoder(paths.trees, paths.fri_layers);
  return encoder.out.take();
}

Proof decode_proof(std::string_view bytes) {
  Decoder decoder(bytes);
  Proof proof;
  transfer_proof(decoder, proof);
  decoder.in.require_end();
  return proof;
}

std::string encode(const Key& key) {
  Encoder encoder;
  transfer_key(encoder, key);
  return air::finish_with_checksum(encoder.out);
}

Key decode_key(std::string_view bytes) {
  Decoder decoder(bytes);
  Key key;
  transfer_key(decoder, key);
  air::require_checksum_at_end(decoder.in, bytes);
  return key;
}

}  // namespace gyre::circle
