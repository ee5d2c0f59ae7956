#pragma once

// The columns of the fixed tree, as the host has them.

#include <functional>

#include "gyre/circle/layout.hpp"
#include "gyre/io/table_file.hpp"

namespace gyre::circle {

// The values of an AIR's group of fixed columns, by its index.
using FixedValues = std::function<const io::HostTable&(uint32_t group)>;

// Refuses a layout in which a table is not as tall as its fixed columns.
void require_fixed_heights(const StarkLayout& layout, const FixedValues& fixed_values);

// Refuses a fixed tree that is too much work for a verifier without a key.
void require_affordable(const StarkLayout& layout);

// In execution order.
void fill_fixed_column(std::span<uint32_t> column, const FixedSource& source,
                       const FixedValues& fixed_values);

}  // namespace gyre::circle
