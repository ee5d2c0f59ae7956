#include "gyre/math/packed/integers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "gyre/math/packed/integers.cpp"
#include <hwy/foreach_target.h>

#include "gyre/math/packed/baby_bear_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gyre::packed::HWY_NAMESPACE {
namespace {

void convert(std::span<const BabyBear> values, uint32_t* integers) {
  size_t done = 0;
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  for (; done + hn::Lanes(kWords) <= values.size(); done += hn::Lanes(kWords)) {
    const PackedBabyBear words{PackedWord(hn::LoadU(kWords, &values[done].value))};
    hn::StoreU((words * PackedBabyBear::splat({1})).value.lanes, kWords, integers + done);
  }
#endif
  for (; done < values.size(); ++done) integers[done] = values[done].integer();
}

}  // namespace
}  // namespace gyre::packed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gyre::packed {

HWY_EXPORT(convert);

void write_integers(std::span<const BabyBear> values, uint32_t* integers) {
  HWY_DYNAMIC_DISPATCH(convert)(values, integers);
}

}  // namespace gyre::packed
#endif
