#include "gyre/air/traces/near_names.hpp"

#include <algorithm>
#include <functional>

#include "gyre/base/text.hpp"

namespace gyre::air {
namespace {

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

// The runs of ASCII's letters or of digits, in lower case. `cpuTrace2` has three.
std::vector<std::string> words_of(std::string_view text) {
  const std::string lowered = lower_case(text);
  std::vector<std::string> words;
  char previous = ' ';
  for (size_t i = 0; i < text.size(); previous = text[i++]) {
    const char c = text[i];
    if (!is_digit(c) && !is_lower(lowered[i])) continue;
    const bool continues = is_digit(c) ? is_digit(previous)
                                       : is_upper(previous) || (is_lower(previous) && is_lower(c));
    if (!continues) words.emplace_back();
    words.back() += lowered[i];
  }
  return words;
}

std::string letters_of(std::string_view text) {
  std::string letters;
  for (const std::string& word : words_of(text)) letters += word;
  return letters;
}

// Two words that are n edits apart become equal when up to n letters are deleted from each.
std::vector<size_t> shortened_hashes(const std::string& word) {
  constexpr size_t kMostLettersForTwoEdits = 40;  // Their number is quadratic in the letters.
  const std::hash<std::string> hash;
  std::vector<size_t> hashes{hash(word)};
  std::string once;
  std::string twice;
  for (size_t i = 0; i < word.size(); ++i) {
    hashes.push_back(hash(once.assign(word).erase(i, 1)));
    for (size_t k = i; k < once.size() && word.size() <= kMostLettersForTwoEdits; ++k) {
      hashes.push_back(hash(twice.assign(once).erase(k, 1)));
    }
  }
  return hashes;
}

}  // namespace

NearNames::NearNames(const std::vector<std::string>& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string& letters = names_.emplace_back(letters_of(names[i]));
    if (letters.empty() || !indices_.emplace(letters, i).second) continue;
    for (const size_t hash : shortened_hashes(letters)) shortened_.emplace_back(hash, i);
  }
  std::ranges::sort(shortened_);
}

std::optional<size_t> NearNames::find_equal(std::string_view text) const {
  const auto entry = indices_.find(letters_of(text));
  return entry == indices_.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<size_t> NearNames::find_within(std::string_view text) const {
  const std::vector<std::string> words = words_of(text);
  for (size_t first = 0; first < words.size(); ++first) {
    std::string letters;
    for (size_t last = first; last < words.size(); ++last) {
      const auto entry = indices_.find(letters += words[last]);
      if (entry != indices_.end()) return entry->second;
    }
  }
  return std::nullopt;
}

std::optional<size_t> NearNames::find_misspelt(std::string_view text) const {
  const std::string letters = letters_of(text);
  for (const size_t hash : shortened_hashes(letters)) {
    for (auto entry = std::ranges::lower_bound(shortened_, std::pair<size_t, size_t>(hash, 0));
         entry != shortened_.end() && entry->first == hash; ++entry) {
      if (nearest(letters, {&names_[entry->second], 1})) return entry->second;
    }
  }
  return std::nullopt;
}

}  // namespace gyre::air
