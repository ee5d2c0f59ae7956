#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/io/json.hpp"

namespace gyre::air {

// Where in an AIR file an error lies. It borrows its strings.
struct Place {
  std::string_view origin;
  uint32_t line = 0;       // 0 if the AIR has no file.
  std::string_view table;  // Empty at the top level.
  std::string_view role;   // Such as "constraint 3"; may be empty.

  // Throws "air.json, line 9: table 'cpu', constraint 3: <message>".
  [[noreturn]] void fail(std::string_view message) const;
  // Adds the expression's text, with carets under the bytes from `begin` to `end`.
  [[noreturn]] void fail_in(std::string_view text, size_t begin, size_t end,
                            std::string_view message) const;
};

// What messages call the parts of a table. They take indices from 0 and count from 1.
std::string constraint_role(size_t index, std::string_view name = {});
std::string lookup_role(size_t index, std::string_view name = {});
std::string lookup_value_role(size_t index, size_t value_index);
std::string lookup_count_role(size_t index);
std::string let_role(std::string_view name);

// A value of an AIR file, with its place. Each reader refuses a value of another kind or range.
// It borrows the JSON and every string it is given.
class Value {
 public:
  Value(const io::Json& json, std::string_view origin)
      : json_(&json), place_{.origin = origin, .line = json.line} {}

  Value in_table(std::string_view table) const;
  Value in_role(std::string_view role) const;

  const Place& place() const { return place_; }
  const std::string& key() const { return json_->key; }
  bool is_list() const { return json_->kind == io::Json::Kind::kList; }
  bool is_object() const { return json_->kind == io::Json::Kind::kObject; }
  [[noreturn]] void fail(std::string_view message) const { place_.fail(message); }

  void allow_keys(std::initializer_list<std::string> keys) const;
  std::optional<Value> find(std::string_view member_key) const;
  Value require(std::string_view member_key) const;

  std::vector<Value> items() const;
  // The items of the list under a key, or none if the key is absent.
  std::vector<Value> items_of(std::string_view member_key) const;
  std::vector<Value> members() const;
  bool boolean() const;
  uint64_t integer(uint64_t max) const;
  const std::string& string() const;
  // A string, or the text of an integer.
  const std::string& expression_text() const;
  // The name of a table or a bus.
  const std::string& label() const;
  // What an object's "name" calls it in messages, or nothing.
  std::string title() const;

 private:
  Value child(const io::Json& json) const;
  std::vector<Value> children() const;
  void require_kind(io::Json::Kind kind, std::string_view expected) const;
  [[noreturn]] void fail_expected(std::string_view expected) const;

  const io::Json* json_;
  const io::Json* list_ = nullptr;  // The list that holds this value, if one does.
  Place place_;
};

}  // namespace gyre::air
