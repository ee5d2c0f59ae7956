#pragma once

// The prover's building blocks. Each result stays on its device until it is downloaded, and never
// changes. Elements of QM31 take four columns.

#include <cstdint>
#include <span>
#include <vector>

#include "gyre/air/traces/trace_view.hpp"
#include "gyre/api/device.hpp"
#include "gyre/math/digest.hpp"
#include "gyre/math/qm31.hpp"

namespace gyre::circle {

class GYRE_API Columns : public detail::Handle<const detail::ColumnsState> {
 public:
  using Handle::Handle;

  uint32_t log_rows() const;
  size_t n_columns() const;
};

// Values on a canonical circle domain, in stored order.
class GYRE_API Evaluations : public Columns {
 public:
  using Columns::Columns;

  // For use as a trace on the same device, without a copy, while this value lives.
  TraceView view() const;
};

// In Stwo's basis: an index's bits stand for y, x, 2x² - 1 and so on, from the lowest.
class Coefficients : public Columns {
 public:
  using Columns::Columns;
};

// Values on the x coordinates of a canonical domain twice as large, bit-reversed.
class LineEvaluations : public Columns {
 public:
  using Columns::Columns;
};

GYRE_API Evaluations upload(const Device& device, const TraceView& trace);

GYRE_API Coefficients interpolate(const Evaluations& values);
// On a domain at least as large as the coefficients are many.
GYRE_API Evaluations evaluate(const Coefficients& coefficients, uint32_t log_rows);

// One FRI fold of four columns, as in Stwo.
GYRE_API LineEvaluations fold(const Evaluations& values, const QM31& alpha);
GYRE_API LineEvaluations fold(const LineEvaluations& values, const QM31& alpha);

// The root of Stwo's lifted Merkle tree over the rows. The tables are on one device.
GYRE_API Digest commit(Hash hash, std::span<const Columns> tables);

// Column after column, without gaps.
GYRE_API std::vector<uint32_t> download(const Columns& columns);

}  // namespace gyre::circle
