#include "gyre/hal/arena.hpp"

#include <algorithm>

#include "gyre/base/fail.hpp"

namespace gyre {

size_t Arena::first_fit(size_t bytes) const {
  size_t begin = 0;
  for (const Part& part : parts_) {
    if (begin + bytes <= part.begin) break;
    begin = divide_up(part.end, kAlignment) * kAlignment;
  }
  return begin;
}

void* Arena::take(size_t bytes) {
  if (!has_room(bytes)) fail(ErrorCode::kInternal, "an arena has no gap of {} bytes", bytes);
  const size_t begin = first_fit(bytes);
  parts_.insert(std::ranges::lower_bound(parts_, begin, {}, &Part::begin), {begin, begin + bytes});
  return block_.data() + begin;
}

void Arena::give_back(void* memory, size_t /*bytes*/) noexcept {
  std::erase_if(parts_, [&](const Part& part) { return block_.data() + part.begin == memory; });
}

}  // namespace gyre
