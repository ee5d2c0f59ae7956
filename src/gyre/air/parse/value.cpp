#include "gyre/air/parse/value.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gyre/air/definition.hpp"
#include "gyre/air/parse/expression_tokens.hpp"
#include "gyre/base/fail.hpp"
#include "gyre/base/text.hpp"
#include "gyre/base/utility.hpp"

namespace gyre::air {
namespace {

constexpr size_t kExcerptBytes = 88;
constexpr size_t kLeadBytes = 32;  // Shown before the carets, in an excerpt of a longer text.

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  return printable(line);
}

size_t width(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

std::string excerpt_with_carets(std::string_view text, size_t begin, size_t end) {
  const bool is_long = text.size() > kExcerptBytes;
  const size_t from = is_long && begin > kLeadBytes ? begin - kLeadBytes : 0;
  const size_t to = std::min(text.size(), from + kExcerptBytes);
  end = std::min(end, to);
  const std::string before = (from > 0 ? "..." : "") + on_one_line(text.substr(from, begin - from));
  const std::string marked = on_one_line(text.substr(begin, end - begin));
  const std::string after = on_one_line(text.substr(end, to - end));
  return fmt::format("\n    {}{}{}{}\n    {}{}", before, marked, after,
                     to < text.size() ? "..." : "", std::string(width(before), ' '),
                     std::string(std::max<size_t>(width(marked), 1), '^'));
}

std::string role_of(std::string_view noun, size_t index, std::string_view name) {
  const std::string role = fmt::format("{} {}", noun, index + 1);
  return name.empty() ? role : fmt::format("{} ('{}')", role, printable(name));
}

}  // namespace

void Place::fail(std::string_view message) const {
  std::string prefix(origin);
  if (line != 0) prefix += fmt::format(", line {}", line);
  if (!table.empty()) prefix += ": table " + quote(table);
  if (!role.empty()) prefix += fmt::format("{} {}", table.empty() ? ':' : ',', role);
  fail_input("{}: {}", prefix, message);
}

void Place::fail_in(std::string_view text, size_t begin, size_t end,
                    std::string_view message) const {
  fail(std::string(message) + excerpt_with_carets(text, begin, end));
}

std::string constraint_role(size_t index, std::string_view name) {
  return role_of("constraint", index, name);
}
std::string lookup_role(size_t index, std::string_view name) {
  return role_of("lookup", index, name);
}
std::string lookup_value_role(size_t index, size_t value_index) {
  return fmt::format("{}, value {}", lookup_role(index), value_index + 1);
}
std::string lookup_count_role(size_t index) { return lookup_role(index) + ", count"; }
std::string let_role(std::string_view name) { return "let " + quote(name); }

using Kind = io::Json::Kind;

Value Value::in_table(std::string_view table) const {
  Value value = *this;
  value.place_.table = table;
  value.place_.role = {};
  return value;
}

Value Value::in_role(std::string_view role) const {
  Value value = *this;
  value.place_.role = role;
  return value;
}

Value Value::child(const io::Json& json) const {
  Value value = *this;
  value.json_ = &json;
  value.list_ = is_list() ? json_ : nullptr;
  value.place_.line = json.line;
  return value;
}

std::vector<Value> Value::children() const {
  return map_vector(json_->items, [&](const io::Json& item) { return child(item); });
}

void Value::fail_expected(std::string_view expected) const {
  std::string subject = "expected";
  if (list_ != nullptr && !list_->key.empty()) {
    subject = fmt::format("each item of {} must be", quote(list_->key));
  } else if (!key().empty()) {
    subject = quote(key()) + " must be";
  }
  fail(fmt::format("{} {}, not {}", subject, expected, json_->describe()));
}

void Value::require_kind(Kind kind, std::string_view expected) const {
  if (json_->kind != kind) fail_expected(expected);
}

void Value::allow_keys(std::initializer_list<std::string> keys) const {
  for (const Value& member : members()) {
    if (std::ranges::find(keys, member.key()) != keys.end()) continue;
    std::string advice = suggest(member.key(), {keys.begin(), keys.size()});
    if (advice.empty()) advice = fmt::format("; the keys are {}", fmt::join(keys, ", "));
    member.fail(fmt::format("unknown key {}{}", quote(member.key()), advice));
  }
}

std::optional<Value> Value::find(std::string_view member_key) const {
  require_kind(Kind::kObject, "an object");
  const io::Json* member = json_->find(member_key);
  return member == nullptr ? std::nullopt : std::optional(child(*member));
}

Value Value::require(std::string_view member_key) const {
  const std::optional<Value> member = find(member_key);
  if (!member) fail(fmt::format("the key '{}' is missing", member_key));
  return *member;
}

std::vector<Value> Value::items() const {
  require_kind(Kind::kList, "a list");
  return children();
}

std::vector<Value> Value::items_of(std::string_view member_key) const {
  const std::optional<Value> list = find(member_key);
  return list ? list->items() : std::vector<Value>{};
}

std::vector<Value> Value::members() const {
  require_kind(Kind::kObject, "an object");
  return children();
}

bool Value::boolean() const {
  require_kind(Kind::kBoolean, "true or false");
  return json_->text == "true";
}

uint64_t Value::integer(uint64_t max) const {
  const std::optional<uint64_t> number = json_->as_unsigned();
  if (!number || *number > max) fail_expected(fmt::format("an integer from 0 to {}", max));
  return *number;
}

const std::string& Value::string() const {
  require_kind(Kind::kString, "a string");
  return json_->text;
}

const std::string& Value::expression_text() const {
  const bool is_integer =
      json_->kind == Kind::kNumber && json_->text.find_first_of(".eE") == std::string::npos;
  if (!is_integer) require_kind(Kind::kString, "an expression in quotes or an integer");
  return json_->text;
}

std::string Value::title() const {
  const std::optional<Value> name = find("name");
  if (name && name->string().size() > kMaxNameBytes) {
    name->fail(fmt::format("'name' is longer than the limit of {} bytes", kMaxNameBytes));
  }
  return name ? name->string() : "";
}

const std::string& Value::label() const {
  const std::string& text = string();
  const auto is_allowed = [](char c) { return is_name_character(c) || c == '-'; };
  if (text.empty() || !std::ranges::all_of(text, is_allowed)) {
    fail_expected("a name of letters, digits, '_' and '-'");
  }
  if (text.size() > kMaxNameBytes) {
    fail(fmt::format("{} is longer than the limit of {} bytes", quote(text), kMaxNameBytes));
  }
  return text;
}

}  // namespace gyre::air
