// The bytes behind an array: a device side and a host side, each valid or stale.
#pragma once

#include <memory>
#include <vector>

#include "array/context.h"
#include "array/dtype.h"
#include "array/layout.h"

namespace grilly {

struct Expression;
class Workspace;

struct Storage : std::enable_shared_from_this<Storage> {
    // Uninitialised: both sides count as valid and neither is allocated.
    Storage(Context& context, int64_t size_bytes);
    ~Storage();
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    [[nodiscard]] Span all_bytes() const { return {.begin = 0, .end = size_bytes}; }
    [[nodiscard]] bool host_valid(const Span& bytes) const {
        return !pending && host_window.contains(bytes);
    }

    // These allocate a side if need be and leave its contents alone.
    const vulkan::Region& device_side();
    std::byte* host_side();
    // The Python object that keeps the host side alive. The host side may move when it is made.
    const py::object& host_keeper();

    // These bring a stale side up to date. The storage must not be pending.
    void refresh_device();
    void refresh_host(const Span& bytes);

    // These make the other side stale. A shared host side is written back instead.
    void wrote_device(const Span& bytes);
    void wrote_host();

    // Whether the device side may get another address, and takes that of an equally large storage.
    // Both must have one.
    [[nodiscard]] bool can_move() const { return exports == 0 && recordings == 0 && !workspace; }
    void take_device_side(Storage& other);

    // Frees the device side, after downloading it if the host side is stale.
    [[nodiscard]] bool can_evict() const;
    void evict();

    // Call when `arrays` or `pending` has changed.
    void update_orphan_state();

    Context& context;
    const int64_t size_bytes;

    bool device_valid = true;
    Span host_window;  // the valid bytes of the host side: all, none, or those of one small view
    py::object host_owner;
    std::byte* host = nullptr;

    uint64_t mirror_turn = 0;  // of a mapped copy of the device side; any later write clears it

    int64_t arrays = 0;      // array objects over this storage
    int64_t exports = 0;     // while any lives, the host side is the truth
    int64_t recordings = 0;  // that hold its device address
    int64_t pins = 0;        // launches that are about to use its device address
    // Uses of a few elements since the device last did large work, or the storage was uploaded.
    int64_t small_accesses = 0;
    uint64_t counted_since = 0;
    // If a recording made this storage, where its device side comes from.
    const std::shared_ptr<Workspace> workspace;

    std::unique_ptr<Expression> pending;  // the value, if it has not been computed
    struct Reader {
        Storage* storage;
        size_t operand;
    };
    std::vector<Reader> readers;  // pending expressions that read this storage

  private:
    void download(const Span& bytes);
    void free_device_side();
    void count_export_transfer();
    void set_orphan(bool orphan);

    vulkan::Allocation* allocation_ = nullptr;
    std::list<Storage*>::iterator place_;  // in `context.resident`, while it has an allocation
    bool made_host_owner_ = false;
    Scalar lone_element_;  // the host side of a scalar, which is not worth an allocation
    int partial_downloads_ = 0;
    int64_t export_transfers_ = 0;
    bool orphan_ = false;
};

using StoragePointer = std::shared_ptr<Storage>;

struct View {
    // A new, uninitialised array in C order.
    static View allocate(Context& context, const Dims& shape, DType dtype);

    [[nodiscard]] Span bytes() const {
        const Span elements = layout.span();
        return {.begin = elements.begin * dtype.item_bytes(),
                .end = elements.end * dtype.item_bytes()};
    }
    [[nodiscard]] bool covers_storage() const {
        return layout.size() * dtype.item_bytes() == storage->size_bytes && layout.is_dense();
    }

    StoragePointer storage;
    DType dtype;
    Layout layout;
};

}  // namespace grilly
