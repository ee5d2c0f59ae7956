#pragma once

// Arguments that Python spells in its own way.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "gyre/api/air.hpp"
#include "gyre/api/expr.hpp"
#include "gyre/python/bindings.hpp"

namespace gyre::python {

// An Expr, or an integer that stands for one.
struct Operand : Expr {};

inline Exprs exprs_of(const std::vector<Operand>& operands) {
  return {operands.begin(), operands.end()};
}

using FixedFiles = decltype(AirOptions::fixed_files);

inline AirOptions air_options(const std::optional<std::string>& protocol,
                              const std::optional<FixedFiles>& fixed) {
  return {protocol ? std::optional(protocol_named(*protocol)) : std::nullopt,
          fixed.value_or(FixedFiles())};
}

}  // namespace gyre::python

template <>
struct nanobind::detail::type_caster<gyre::python::Operand> {
  NB_TYPE_CASTER(gyre::python::Operand, const_name<gyre::Expr>() + const_name(" | int"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (isinstance<gyre::Expr>(source)) {
      value = {*inst_ptr<gyre::Expr>(source)};
    } else if (int64_t integer = 0; try_cast(source, integer)) {
      value = {integer};
    } else if (uint64_t word = 0; try_cast(source, word)) {
      value = {word};
    } else {
      return false;
    }
    return true;
  }
};
