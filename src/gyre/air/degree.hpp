#pragma once

#include <cstdint>
#include <string_view>

#include "gyre/air/definition.hpp"

namespace gyre::air {

// Refuses an expression of a degree above `limit`, pointing at the term that causes it. `role`
// says what the expression is, such as "constraint 3".
void require_degree(const Definition& air, const Table& table, const Expression& expression,
                    std::string_view role, uint32_t limit);

}  // namespace gyre::air
