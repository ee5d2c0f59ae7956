#pragma once

// Small tools that C++20's standard library lacks.

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <list>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace gyre {

// The base of a class that owns a resource, or that others point into.
struct Immovable {
  Immovable() = default;
  Immovable(const Immovable&) = delete;
  Immovable& operator=(const Immovable&) = delete;
};

// The base of a class with virtual functions, which a copy would slice.
struct Polymorphic : Immovable {
  virtual ~Polymorphic() = default;
};

template <class Range>
std::span<const uint32_t> words_of(const Range& elements) {
  return {reinterpret_cast<const uint32_t*>(std::data(elements)),
          std::span(elements).size_bytes() / sizeof(uint32_t)};
}

// The value of an environment variable, unless it is unset or empty.
inline std::string environment_or(const char* name, const char* fallback) {
  const char* given = std::getenv(name);
  return given == nullptr || *given == 0 ? fallback : given;
}

// What `make` gives for each item, in order. `make` may be a pointer to a member.
template <class Range, class Make>
auto map_vector(Range&& items, Make make) {
  std::vector<std::decay_t<std::invoke_result_t<Make&, decltype(*std::begin(items))>>> results;
  results.reserve(std::size(items));
  for (auto&& item : items) results.push_back(std::invoke(make, item));
  return results;
}

// The few values that were used most recently.
template <class Key, class Value>
class Lru {
 public:
  explicit Lru(size_t capacity) : capacity_(capacity) {}

  template <class Make>
  const Value& get(const Key& key, Make make) {
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      if (entries_.size() == capacity_) entries_.pop_back();
      entries_.emplace_front(key, make());
    }
    return entries_.front().second;
  }

  size_t size() const { return entries_.size(); }
  void clear() { entries_.clear(); }

 private:
  using Entry = std::pair<Key, Value>;

  size_t capacity_;
  std::list<Entry> entries_;
};

}  // namespace gyre
