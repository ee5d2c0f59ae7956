#include <nanobind/stl/string.h>

#include "gyre/jobs/files/results.hpp"
#include "gyre/python/bindings.hpp"

namespace gyre::python {
namespace {

const char* class_name_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::kUnsatisfied: return "Unsatisfied";
    case ErrorCode::kInvalidInput: return "InvalidInput";
    case ErrorCode::kOutOfMemory: return "OutOfMemory";
    case ErrorCode::kDevice: return "DeviceError";
    case ErrorCode::kCancelled:
    case ErrorCode::kInternal: break;
  }
  return "Error";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object exception = exception_of(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

}  // namespace

nb::object exception_of(const Error& error) {
  // A message may quote a path, which may be any bytes.
  const nb::object text =
      bytes_of(error.code() == ErrorCode::kUnsatisfied ? error.what() : jobs::error_text(error))
          .attr("decode")("utf-8", "backslashreplace");
  return nb::module_::import_("gyre._errors").attr(class_name_of(error.code()))(text);
}

}  // namespace gyre::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's own signature.
NB_MODULE(_core, module) {
  using namespace gyre::python;
  // Daemon threads may hold objects past the interpreter's end.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("VERSION") = GYRE_VERSION;
  bind_files(module);
  bind_expressions(module);
  bind_builder(module);
  bind_devices(module);
  bind_proving(module);
}
