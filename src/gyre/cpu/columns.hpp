#pragma once

#include <cstddef>
#include <cstdint>

namespace gyre::cpu {

// To BabyBear's form. It may work in place.
void integers_to_words(const uint32_t* integers, size_t count, uint32_t* words);

}  // namespace gyre::cpu
