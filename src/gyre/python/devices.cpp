#include "gyre/python/devices.hpp"

#include <nanobind/stl/shared_ptr.h>
#include <unistd.h>

#include "gyre/api/batch.hpp"
#include "gyre/gpu/gpu_ops.hpp"
#include "gyre/python/casters.hpp"
#include "gyre/runtime/devices/devices.hpp"
#include "gyre/runtime/ranks.hpp"

namespace gyre::python {

SharedDevice::SharedDevice(Device device) : device_(std::move(device)), name_(device_.name()) {
  if (gpu::GpuOps* gpu = runtime::as_gpu(state_of(device_).ops())) {
    gpu->driver().with_context(
        [&](void* stream) { stream_ = reinterpret_cast<uintptr_t>(stream); });
  }
}

void SharedDevice::trim() {
  use([&](const Device& device) {
    provers_.clear();
    device.trim_memory();
  });
}

namespace {

// A forked child lacks the threads that closing would wait for.
template <class Open>
std::shared_ptr<Open> closed_by_this_process(std::unique_ptr<Open> open) {
  return {open.release(), [opener = getpid()](Open* own) {
            if (getpid() == opener) delete own;
          }};
}

}  // namespace

void bind_devices(nb::module_& module) {
  using namespace nb::literals;
  nb::enum_<Compilation>(module, "Compilation")
      .value("background", Compilation::kInBackground)
      .value("first", Compilation::kBeforeUse)
      .value("never", Compilation::kNever);
  nb::class_<DeviceOptions>(module, "DeviceOptions")
      .def(nb::init<std::optional<size_t>, Compilation, uint32_t>(), "memory"_a.none(), "compile"_a,
           "ranks"_a);
  nb::class_<SharedDevice>(module, "OpenDevice")
      .def_static(
          "open",
          [](const std::string& choice, const DeviceOptions& options) {
            return closed_by_this_process(
                std::make_unique<SharedDevice>(Device::open(choice, options)));
          },
          WithoutGil())
      .def_prop_ro("name", &SharedDevice::name)
      .def_prop_ro("stream", &SharedDevice::stream)
      .def(
          "notes",
          [](SharedDevice& self) {
            return self.use([](const Device& device) { return device.notes(); });
          },
          WithoutGil())
      .def("trim", &SharedDevice::trim, WithoutGil());
  nb::class_<Workers>(module, "OpenWorkers")
      .def_static(
          "open",
          [](const std::string& choice, const DeviceOptions& options,
             std::optional<uint32_t> n_workers, std::optional<uint32_t> n_lanes) {
            return closed_by_this_process(
                std::make_unique<Workers>(Workers::open(choice, {options, n_workers, n_lanes})));
          },
          "choice"_a, "options"_a, "workers"_a.none(), "lanes"_a.none(), WithoutGil())
      .def_prop_ro("names", &Workers::names)
      .def("notes", &Workers::notes);
}

}  // namespace gyre::python
