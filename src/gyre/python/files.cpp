// AIRs, proofs and keys.

#include <nanobind/stl/filesystem.h>

#include "gyre/jobs/files/results.hpp"
#include "gyre/python/casters.hpp"

namespace gyre::python {
namespace {

using namespace nb::literals;
using Path = std::filesystem::path;

void bind_air(nb::module_& module) {
  nb::class_<Air>(module, "Air", "A checked AIR. It never changes, and threads may share it.")
      .def_static(
          "load",
          [](const Path& path, const std::optional<std::string>& protocol,
             const std::optional<FixedFiles>& fixed) {
            return Air::load(path, air_options(protocol, fixed));
          },
          "path"_a, nb::kw_only(), "protocol"_a = nb::none(), "fixed"_a = nb::none(), WithoutGil(),
          "Reads an AIR file.\n\n"
          "`protocol`, \"circle\" or \"swirl\", overrides the file's. `fixed` gives fixed columns "
          "in "
          "place of their files: by the file's name, then by the column's.")
      .def_static(
          "parse",
          [](const std::string& text, const std::optional<std::string>& protocol,
             const std::optional<FixedFiles>& fixed) {
            return Air::parse(text, air_options(protocol, fixed));
          },
          "text"_a, nb::kw_only(), "protocol"_a = nb::none(), "fixed"_a = nb::none(), WithoutGil(),
          "As `load`, from the file's text. Fixed columns' paths start at the working directory.")
      .def_prop_ro(
          "protocol", [](const Air& air) { return std::string(protocol_name(air.protocol())); },
          R"("circle" or "swirl".)");
}

template <class File>
void bind_file(nb::module_& module, const char* name) {
  nb::class_<File>(module, name)
      .def_static("load", &File::load, WithoutGil())
      .def_static("from_bytes",
                  [](const nb::bytes& bytes) {
                    return File::from_bytes(std::string(bytes.c_str(), bytes.size()));
                  })
      .def("save", &File::save, WithoutGil())
      .def("to_bytes", [](const File& file) { return bytes_of(file.bytes()); })
      .def("export",
           [](const File& file) {
             if constexpr (std::same_as<File, Key>) {
               return bytes_of(file.export_key());
             } else {
               return bytes_of(file.export_proof());
             }
           })
      .def("statement", [](const File& file) {
        jobs::Json json;
        jobs::add_statement(json, file.statement());
        return jobs::json_line(json);
      });
}

}  // namespace

void bind_files(nb::module_& module) {
  bind_air(module);
  bind_file<Proof>(module, "ProofFile");
  bind_file<Key>(module, "KeyFile");
}

}  // namespace gyre::python
