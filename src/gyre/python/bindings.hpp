#pragma once

// This folder is the module gyre._core. The builder's classes are public as they are here, and
// python/gyre wraps the rest. Settings, public values and results cross as JSON, so that they mean
// what they do in the program's files.

#include <nanobind/nanobind.h>

#include <string_view>

#include "gyre/base/error.hpp"

namespace gyre::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline nb::bytes bytes_of(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

nb::object exception_of(const Error& error);

void bind_files(nb::module_& module);
void bind_expressions(nb::module_& module);
void bind_builder(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_proving(nb::module_& module);

}  // namespace gyre::python
