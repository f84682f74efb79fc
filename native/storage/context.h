// Everything that belongs to one device. A context lives until the process ends.
#pragma once

#include <memory>
#include <set>

#include "graph/novelty.h"
#include "launch/compilations.h"
#include "launch/pipelines.h"
#include "storage/backlog.h"
#include "storage/engine.h"
#include "storage/small_blocks.h"
#include "storage/spare_host_sides.h"
#include "storage/verdict.h"
#include "vulkan/allocator.h"
#include "vulkan/mirrors.h"
#include "vulkan/staging.h"

namespace grilly {

class Kernel;
struct ArrayObject;
struct Storage;

struct Gpu {
    Gpu(Context& context, const vulkan::Adapter& adapter, uint64_t limit_bytes);

    void empty_cache();

    Compilations compilations;  // first, since it starts work that need not wait for the device
    vulkan::Device device;
    vulkan::Allocator allocator;
    vulkan::Stream stream;
    vulkan::Staging staging;
    vulkan::Mirrors mirrors;
    Pipelines pipelines;
    Verdicts verdicts;
};

class Context {
  public:
    // The `cpu` device.
    explicit Context(py::object device) : device(std::move(device)) {}
    Context(py::object device, const vulkan::Adapter& adapter, uint64_t limit_bytes, bool float64,
            bool narrow_index);

    [[nodiscard]] bool is_cpu() const { return !gpu_; }
    [[nodiscard]] Gpu& gpu() const {
        engine().check_not_forked();
        return *gpu_;
    }
    // Bookkeeping only, so it is safe after a fork.
    [[nodiscard]] vulkan::Allocator& allocator() const { return gpu_->allocator; }
    [[nodiscard]] const vulkan::Stream& stream() const { return gpu_->stream; }
    [[nodiscard]] bool is_lost() const { return gpu_ && gpu_->stream.is_lost(); }

    void note_large_launch() {
        ++large_launches;
        engine().habits.note_large_launch();
    }

    py::object device;  // the grilly.Device
    bool emulates_float64 = false;
    bool narrow_index = true;

    // While this grows the program is using the device in earnest, and its data stays there.
    uint64_t large_launches = 0;

    List<Storage*> pending;                  // oldest first
    Vector<Storage*> folds;                  // among those
    Vector<std::weak_ptr<Storage>> gathers;  // that may not have checked their indices yet
    Backlog backlog;
    Novelty novelty;
    std::array<const Kernel*, 2> small_writes_kernels{};  // for items of 4 and 8 bytes
    // Computed storages that only pending expressions keep alive.
    std::set<Storage*> orphans;
    int64_t orphan_bytes = 0;
    Vector<std::weak_ptr<Storage>> new_orphans;
    List<Storage*> resident;  // those with a device side, the one used longest ago first
    SpareHostSides spare_host_sides;
    // Scalars that were dropped, for `new_scalar` to use again; by the logarithm of their size.
    std::array<std::vector<ArrayObject*>, 5> spare_scalars;

  private:
    std::unique_ptr<Gpu> gpu_;
};

}  // namespace grilly
