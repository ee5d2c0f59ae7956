#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <set>

#include "gyre/gpu/driver/platform.hpp"
#include "tests/simulator/device_memory.hpp"
#include "tests/simulator/gpu_spec.hpp"

namespace gyre::simulator {

// Some simulated GPUs, and the state that their drivers share. It has no compiler that works, so
// its GPUs interpret every tape.
class Machine final : public gpu::Platform, public std::enable_shared_from_this<Machine> {
 public:
  // `visible` is as in CUDA_VISIBLE_DEVICES, or null for all.
  Machine(const std::vector<GpuSpec>& specs, const char* visible);

  int n_gpus() const override { return static_cast<int>(gpus_.size()); }
  GpuInfo describe(int ordinal) const override;
  GpuLink link(int from, int to) const override;
  std::optional<int> ordinal_of(const std::string& uuid) const override;
  bool may_access(const std::string& uuid) const override { return accessible_.contains(uuid); }
  std::optional<bool> has_tensor_cores(int /*ordinal*/) const override { return false; }
  std::unique_ptr<gpu::Driver> open_driver(int ordinal) override;
  std::unique_ptr<gpu::Compiler> open_compiler(int architecture) const override;

  // From now on every call of that GPU's drivers fails fatally, and their queued work is dropped.
  void make_stuck(int ordinal);
  // Flips the lowest bit of a word in the middle of the largest buffer in use there.
  void corrupt_largest_buffer(int ordinal);
  size_t n_launches(int ordinal) const;

 private:
  friend class SimulatedDriver;

  struct Gpu {
    GpuSpec spec;
    std::string uuid;
    size_t used_bytes = 0;
    size_t n_launches = 0;
    bool is_stuck = false;

    size_t reported_free_bytes() const {
      return spec.memory - std::min(spec.memory, used_bytes + spec.page_cache);
    }
  };

  // One driver's memory.
  struct Pool {
    Pool(int gpu, bool is_hidden_from_others);

    std::set<int> users;  // The GPUs that may touch `device`.
    std::unique_ptr<Arena> arena;
    DeviceMemory device;
    DeviceMemory pinned;
    int ordinal;
  };

  // One thread at a time has the machine. It sleeps for the work that it ran only after leaving, so
  // slowed GPUs work side by side.
  class Turn {
   public:
    explicit Turn(Machine& machine) : machine_(machine), lock_(machine.mutex_) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Machine& machine_;
    std::unique_lock<std::mutex> lock_;
  };

  // Hides the memory that this GPU may not touch, and shows the rest.
  void run_as(int ordinal);
  // Runs `work`, and undoes what it wrote to this GPU's peers. With `blanks` it finds zeros there.
  void cut_off_from_peers(int ordinal, bool blanks, const std::function<void()>& work);
  // The memory that has the range, if this GPU may use it.
  const DeviceMemory* memory_with(int ordinal, const void* first, size_t bytes) const;

  mutable std::mutex mutex_;
  std::vector<Gpu> gpus_;
  std::set<std::string> accessible_;  // UUIDs, of hidden GPUs too.
  std::list<Pool> pools_;
  std::chrono::duration<double, std::milli> owed_{};
};

// In a program that links the simulator, Gyre finds these GPUs in place of the real ones while this
// lives. At other times it finds those of $GYRE_SIMULATED_GPUS, which parse_gpu_specs reads and
// CUDA_VISIBLE_DEVICES filters, and if that is unset the real ones.
class SimulatedGpus {
 public:
  explicit SimulatedGpus(const std::vector<GpuSpec>& specs);
  explicit SimulatedGpus(std::string_view specs) : SimulatedGpus(parse_gpu_specs(specs)) {}
  SimulatedGpus(const SimulatedGpus&) = delete;
  SimulatedGpus& operator=(const SimulatedGpus&) = delete;
  ~SimulatedGpus();

  Machine& machine() const { return *machine_; }

 private:
  std::shared_ptr<Machine> machine_;
  std::shared_ptr<Machine> previous_;
};

}  // namespace gyre::simulator
