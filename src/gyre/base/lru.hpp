#pragma once

#include <algorithm>
#include <list>
#include <utility>

namespace gyre {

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
