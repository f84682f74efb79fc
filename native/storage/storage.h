// The bytes behind an array: a device side and a host side, each valid or stale.
#pragma once

#include <memory>
#include <vector>

#include "storage/context.h"
#include "storage/dtype.h"
#include "storage/layout.h"

namespace grilly {

// About what can be transferred in the time of one round trip.
inline constexpr int64_t round_trip_bytes = int64_t{64} << 10;
// A smaller storage is not worth a launch to free it.
inline constexpr int64_t smallest_orphan_bytes = int64_t{4} << 10;

struct Expression;
class Workspace;

struct Storage : std::enable_shared_from_this<Storage> {
    // Uninitialised: both sides count as valid and neither is allocated.
    Storage(Context& context, int64_t size_bytes);
    Storage(Context& context, int64_t size_bytes, std::shared_ptr<Workspace> workspace);
    ~Storage();
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;

    template <typename... Arguments>
    static std::shared_ptr<Storage> make(Arguments&&... arguments) {
        return std::allocate_shared<Storage>(SmallAllocator<Storage>(),
                                             std::forward<Arguments>(arguments)...);
    }
    static uint64_t count_made() { return count_made_; }

    [[nodiscard]] Span all_bytes() const { return {.begin = 0, .end = size_bytes}; }
    [[nodiscard]] bool host_valid(const Span& bytes) const {
        return !pending && !verdict && host_window.contains(bytes);
    }

    // Whether all its contents are in host memory now, so that a read needs no preparation.
    [[nodiscard]] bool is_on_host() const {
        return host != nullptr && !pending && !verdict && host_window.size() == size_bytes;
    }

    // A scalar's storage can start a new life, if it has never been on a device or been watched.
    [[nodiscard]] bool can_be_renewed() const {
        return is_renewable && host == lone_element_.bytes.data() && is_on_host();
    }
    void renew() { serial = count_made_++; }
    // For a weak pointer that is kept.
    std::weak_ptr<Storage> watch() {
        is_renewable = false;
        return weak_from_this();
    }

    // These allocate a side if need be and leave its contents alone.
    const vulkan::Region& device_side();
    std::byte* host_side();
    // The Python object that keeps the host side alive. The host side may move when it is made.
    const py::object& host_keeper();

    // Whether other code can reach the host side. It is then the truth, and each launch takes a
    // `Loan` of it.
    [[nodiscard]] bool is_shared() { return exports > 0 || (borrowed && is_still_lent()); }

    // As `is_shared`, but also on `cpu`, where sharing needs no loans.
    [[nodiscard]] bool is_reached_by_numpy() {
        return is_shared() ||
               (context.is_cpu() && host_owner && !made_host_owner_ && is_still_lent());
    }

    // These bring a stale side up to date. The storage must not be pending.
    void refresh_device();
    void refresh_host(const Span& bytes);  // raises the error that belongs to the contents
    // Whether these many bytes should be downloaded alone. Once such reads have cost as much as
    // downloading the whole, no more are.
    bool reads_in_part(int64_t count_bytes);

    // These make the other side stale.
    void wrote_device();
    void wrote_host();
    // Call before the contents give way to a pending value.
    void note_deferred_write();

    // These leave the validity of both sides alone.
    void upload(std::span<const std::byte> bytes, int64_t first_byte);
    void download(const Span& bytes, std::byte* target_start);
    void count_shared_transfer();
    // As `download`, and raises the error that belongs to the contents.
    void read_into(const Span& bytes, std::byte* target_start);
    // Gives a new storage its contents on the device alone, unless that would have to make room.
    bool try_upload_whole(const std::byte* source);

    [[nodiscard]] bool is_untouched() const {
        return !pending && allocation_ == nullptr && host == nullptr;
    }
    // A new storage with which this one can exchange contents.
    [[nodiscard]] std::shared_ptr<Storage> make_twin() const {
        return Storage::make(context, size_bytes, workspace);
    }
    // Both sides and the verdict move here, and leave the twin as if it were new.
    void take_contents(Storage& twin);

    // Frees the device side, after downloading it if the host side is stale.
    [[nodiscard]] bool can_evict() const;
    void evict();

    // Call when `arrays` or `pending` has changed.
    void update_orphan_state();

    Context& context;
    const int64_t size_bytes;
    uint64_t serial = count_made_++;
    bool is_renewable = false;

    bool device_valid = true;
    Span host_window;  // the valid bytes of the host side: all, none, or those of one small view
    py::object host_owner;
    std::byte* host = nullptr;
    bool borrowed = false;   // the host side is a NumPy array that others may still hold
    VerdictPointer verdict;  // on the contents, until a read finds that it has passed
    // The contents came from NumPy or went there whole, and have not been written since.
    bool bypassed_host_side = false;

    uint64_t writes = 0;       // grows whenever the contents may have changed
    uint64_t mirror_turn = 0;  // of a mapped copy of the device side; any later write clears it

    PyObject* first_array = nullptr;  // not owned; the others over this storage keep it alive
    int64_t arrays = 0;               // array objects over this storage
    int64_t exports = 0;              // NumPy arrays and capsules over the host side
    int64_t recordings = 0;           // that hold its device address
    int64_t pins = 0;                 // launches that are about to use its device address
    // Uses of a few elements since the device last did large work or took the storage back, and
    // the bytes that could have been transferred in their time.
    int64_t small_accesses = 0;
    int64_t forgone_bytes = 0;
    uint64_t counted_since = 0;
    uint64_t latest_key = 0;   // the last call's key that has an array over this storage
    uint64_t last_search = 0;  // for values that share it, and the first of those to find it
    size_t finder = 0;
    // If a recording made this storage, where its device side comes from.
    const std::shared_ptr<Workspace> workspace;

    std::unique_ptr<Expression> pending;  // the value, if it has not been computed
    struct Reader {
        Storage* storage;
        size_t operand;
    };
    Vector<Reader> readers;  // pending expressions that read this storage

  private:
    bool is_still_lent();
    void raise_if_failed();
    void free_device_side();
    void free_host_side();
    void set_orphan(bool orphan);

    static inline uint64_t count_made_ = 0;

    vulkan::Allocation* allocation_ = nullptr;
    List<Storage*>::iterator place_;  // in `context.resident`, while it has an allocation
    bool made_host_owner_ = false;
    Scalar lone_element_;  // the host side of a scalar, which is not worth an allocation
    int64_t partly_read_bytes_ = 0;
    int64_t shared_transfers_ = 0;
    bool orphan_ = false;
};

using StoragePointer = std::shared_ptr<Storage>;

struct View {
    // A new, uninitialised array in C order.
    static View allocate(Context& context, const Dims& shape, DType dtype);

    [[nodiscard]] int64_t first_byte() const { return layout.offset * dtype.item_bytes(); }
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
