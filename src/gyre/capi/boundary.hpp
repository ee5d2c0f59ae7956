#pragma once

// What every entry point of the C interface does with its arguments, results and exceptions.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gyre/capi/core.h"

namespace gyre::capi {

// Makes the exception that is being handled this thread's last error.
gyre_status record_exception() noexcept;

// The body of an entry point. A Rejection becomes GYRE_REJECTED.
template <class Work>
gyre_status guard(Work work) noexcept {
  try {
    work();
    return GYRE_OK;
  } catch (...) {
    return record_exception();
  }
}

[[noreturn]] void refuse_null(const char* name);
[[noreturn]] void refuse_enumerator(uint32_t value, const char* name);
[[noreturn]] void refuse_repeated(std::string_view name);

template <class T>
T& need(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

inline std::string_view text(const char* pointer, const char* name) { return &need(pointer, name); }

template <class T>
std::span<T> span_of(T* pointer, size_t count, const char* name) {
  if (count == 0) return {};
  return {&need(pointer, name), count};
}

inline std::string_view bytes_of(const void* data, size_t size, const char* name) {
  const auto bytes = span_of(static_cast<const char*>(data), size, name);
  return {bytes.data(), bytes.size()};
}

inline std::vector<std::string> texts_of(const char* const* list, size_t count, const char* name) {
  std::vector<std::string> texts;
  for (const char* item : span_of(list, count, name)) texts.emplace_back(text(item, name));
  return texts;
}

// Call these first, so that a failure leaves the caller nothing to free.
template <class T>
T& cleared(T* result, const char* name) {
  return need(result, name) = T{};
}

template <class T>
void clear_if_wanted(T* result) {
  if (result != nullptr) *result = T{};
}

// The body of an entry point with one result, which is what `make` returns.
template <class T, class Make>
gyre_status give(T* result, const char* name, Make make) noexcept {
  return guard([&] {
    T& emptied = cleared(result, name);
    emptied = make();
  });
}

// Shows the caller a list that a handle holds.
template <class T>
void lend(const std::vector<T>& list, const T** items, size_t* count) {
  need(items, "the list's result") = list.data();
  need(count, "the count's result") = list.size();
}

// For a C enumeration whose numbers are those of the C++ one.
template <class Enum>
Enum enum_of(uint32_t value, Enum last, const char* name) {
  if (value > static_cast<uint32_t>(last)) refuse_enumerator(value, name);
  return static_cast<Enum>(value);
}

gyre_bytes new_bytes(std::string bytes);

// Structs that begin with `struct_size`. A member that is added to one must lie past its former
// sizeof, since an older caller's padding may hold anything, and must mean "as before" when zero.
void read_sized(const void* given, void* known, size_t known_bytes, const char* name);
void write_sized(void* given, const void* known, size_t known_bytes, const char* name);

// What an older caller lacks is zero, as is all of a null struct. A newer caller's further members
// must be zero.
template <class T>
T read_struct(const T* given, const char* name) {
  T known{.struct_size = sizeof(T)};
  if (given != nullptr) read_sized(given, &known, sizeof(T), name);
  return known;
}

template <class T>
void write_struct(T* given, const T& known, const char* name) {
  write_sized(&need(given, name), &known, sizeof(T), name);
}

}  // namespace gyre::capi
