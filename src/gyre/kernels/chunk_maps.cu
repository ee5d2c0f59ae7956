#include "gyre/kernels/kernel.hpp"
#include "gyre/kernels/vectors.hpp"
#include "gyre/math/convolution.hpp"

namespace gyre::kernels {
namespace {

struct Chunk {
  ChunkMap map;
  bool exists;
  const uint32_t* column;
  size_t first_row;
  uint32_t* out;

  GYRE_DEVICE explicit Chunk(const ChunkMapArgs& args) {
    const Listed<ChunkMap>& listed = args.maps.find(block_index());
    map = listed.job;
    const size_t index = global_index() - listed.first_task * block_size();
    const size_t column_index = index >> map.log_chunks;
    const size_t chunk = index - (column_index << map.log_chunks);
    exists = column_index < map.in.n_columns;
    column = map.in.column(column_index);
    first_row = (map.first_chunk + chunk) << args.log_chunk;
    out = map.out + column_index * map.column_stride + chunk * map.chunk_stride;
  }

  GYRE_DEVICE BabyBear wrapped(size_t offset) const {
    return {load_read_only(column + ((first_row + offset) & (map.in.n_rows() - 1)))};
  }

  template <int Size>
  GYRE_DEVICE void load(BabyBear (&values)[Size]) const {
    load_words<Size>(values, column + first_row);
    if (!map.is_next) return;
    GYRE_UNROLL
    for (int i = 0; i < Size; ++i) values[i] = i + 1 < Size ? values[i + 1] : wrapped(Size);
  }
};

template <int Size>
GYRE_DEVICE BabyBear multiply(const uint32_t* matrix_row, const BabyBear (&values)[Size]) {
  BabyBear entries[Size];
  load_words<Size>(entries, matrix_row);
  BabyBear::Sum sum;
  GYRE_UNROLL
  for (int i = 0; i < Size; ++i) {
    if (i % 4 == 0 && i != 0) sum.make_room();
    sum.add(values[i], entries[i]);
  }
  return sum.total();
}

template <int Size>
GYRE_DEVICE void map_in_registers(const ChunkMapArgs& args) {
  const Chunk chunk(args);
  if (!chunk.exists) return;
  BabyBear values[Size];
  chunk.load(values);
  if (chunk.map.chunk_stride == 1) {
    uint32_t* out = chunk.out;
    for (uint32_t i = 0; i < chunk.map.n_outputs; ++i, out += chunk.map.output_stride) {
      *out = multiply(args.matrix + i * Size, values).value;
    }
    return;
  }
  BabyBear outputs[Size];
  GYRE_UNROLL
  for (int i = 0; i < Size; ++i) outputs[i] = multiply(args.matrix + i * Size, values);
  store_words<Size>(outputs, chunk.out);
}

}  // namespace

GYRE_KERNEL(gyre_chunk_maps_4, kMapChunks4) { map_in_registers<4>(args); }
GYRE_KERNEL(gyre_chunk_maps_16, kMapChunks16) { map_in_registers<16>(args); }

GYRE_KERNEL(gyre_chunk_maps_convolve, kConvolveChunks) {
  const Chunk chunk(args);
  if (!chunk.exists) return;
  BabyBear spectrum[kConvolutionSize];
  chunk.load(spectrum);
  to_spectrum(spectrum);
  uint32_t* out = chunk.out;
  GYRE_KEEP_ROLLED
  for (uint32_t first = 0; first < chunk.map.n_outputs; first += kConvolutionSize) {
    BabyBear values[kConvolutionSize];
    load_words<kConvolutionSize>(values, args.matrix + first);
    GYRE_UNROLL
    for (size_t i = 0; i < kConvolutionSize; ++i) values[i] = values[i] * spectrum[i];
    from_spectrum(values);
    GYRE_UNROLL
    for (const BabyBear value : values) {
      *out = value.value;
      out += chunk.map.output_stride;
    }
  }
}

GYRE_KERNEL(gyre_chunk_maps_message, kMakeMessages) {
  const Chunk chunk(args);
  if (!chunk.exists) return;
  BabyBear values[kConvolutionSize];
  chunk.load(values);
  to_message(values);
  const BabyBear scale{args.matrix[0]};
  GYRE_UNROLL
  for (BabyBear& value : values) value = value * scale;
  store_words<kConvolutionSize>(values, chunk.out);
}

GYRE_KERNEL(gyre_chunk_maps_any, kMapAnyChunks) {
  const Chunk chunk(args);
  if (!chunk.exists) return;
  for (size_t output = 0; output < chunk.map.n_outputs; ++output) {
    BabyBear::Sum sum;
    for (size_t i = 0; i < size_t{1} << args.log_chunk; ++i) {
      sum.add(chunk.wrapped(chunk.map.is_next ? i + 1 : i),
              BabyBear{args.matrix[(output << args.log_chunk) + i]});
      sum.make_room();
    }
    chunk.out[output * chunk.map.output_stride] = sum.total().value;
  }
}

}  // namespace gyre::kernels
