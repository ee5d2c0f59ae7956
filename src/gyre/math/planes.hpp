#pragma once

#include "gyre/math/matrix_view.hpp"
#include "gyre/math/quartic.hpp"

namespace gyre {

// A borrowed vector of any length, whose elements have one word in each of several planes. An
// element of Quartic takes four.
template <class Word>
struct PlanesViewOf {
  Word* data;
  size_t stride;
  size_t size;

  // To a read-only view.
  template <class ConstWord>
  GYRE_HD operator PlanesViewOf<ConstWord>() const {
    return {data, stride, size};
  }

  GYRE_HD Word* plane(size_t index) const { return data + index * stride; }
  GYRE_HD PlanesViewOf slice(size_t first, size_t count) const {
    return {data + first, stride, count};
  }

  // 2^log_rows elements of Quartic from number `first`, as four columns.
  GYRE_HD MatrixViewOf<Word> as_matrix(size_t first, uint32_t log_rows) const {
    return {data + first, stride, 4, log_rows};
  }

  GYRE_HD Quartic at(size_t index) const {
    return {{{plane(0)[index]}, {plane(1)[index]}, {plane(2)[index]}, {plane(3)[index]}}};
  }
  GYRE_HD void set(size_t index, const Quartic& value) const {
    GYRE_UNROLL
    for (size_t k = 0; k < 4; ++k) plane(k)[index] = value[k].value;
  }
};

using PlanesView = PlanesViewOf<uint32_t>;
using ConstPlanesView = PlanesViewOf<const uint32_t>;

// In a tensor product, the factor that one bit of an index contributes when it is 0, and when it is
// 1.
struct BitWeights {
  Quartic if_zero;
  Quartic if_one;
};

}  // namespace gyre
