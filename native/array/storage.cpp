#include "array/storage.h"

#include <cstring>

#include "array/expression.h"
#include "array/recording.h"
#include "array/residency.h"

namespace grilly {
namespace {

// A small view of a large storage is downloaded alone, a few times; then the whole is.
constexpr int64_t smallest_partly_read_bytes = int64_t{1} << 20;
constexpr int64_t partly_read_share = 8;
constexpr int most_partial_downloads = 4;

constexpr int64_t export_transfers_before_warning = 8;
// Smaller orphans are bounded well enough by the cap on an expression's operands.
constexpr int64_t smallest_orphan_bytes = int64_t{64} << 10;

}  // namespace

Storage::Storage(Context& context, int64_t size_bytes)
    : context(context),
      size_bytes(size_bytes),
      host_window(all_bytes()),
      workspace(Recording::workspace_for(context)) {}

Storage::~Storage() {
    drop_expression(*this);
    set_orphan(false);
    free_device_side();
    if (made_host_owner_ && context.is_cpu()) {
        context.spare_host_sides.offer(std::move(host_owner), size_bytes);
    }
}

const vulkan::Region& Storage::device_side() {
    if (allocation_ == nullptr) {
        allocation_ =
            workspace ? workspace->allocate(size_bytes) : allocate_on_device(context, size_bytes);
        place_ = context.resident.insert(context.resident.end(), this);
    } else {
        context.resident.splice(context.resident.end(), context.resident, place_);
    }
    return allocation_->region;
}

std::byte* Storage::host_side() {
    if (host == nullptr && std::cmp_less_equal(size_bytes, sizeof(Scalar))) {
        host = lone_element_.bytes.data();
    } else if (host == nullptr) {
        host_keeper();
    }
    return host;
}

const py::object& Storage::host_keeper() {
    if (!host_owner) {
        const npy_intp count = size_bytes;
        host_owner = context.spare_host_sides.take(size_bytes);
        if (!host_owner) {
            host_owner = owned(PyArray_SimpleNew(1, &count, NPY_UINT8));
        }
        made_host_owner_ = true;
        void* memory = PyArray_DATA(reinterpret_cast<PyArrayObject*>(host_owner.ptr()));
        if (host != nullptr) {
            std::memcpy(memory, host, size_bytes);
        }
        host = static_cast<std::byte*>(memory);
    }
    return host_owner;
}

void Storage::refresh_device() {
    if (device_valid || size_bytes == 0) {
        return;
    }
    count_export_transfer();
    const std::span<const std::byte> bytes(host_side(), size_bytes);
    if (Recording* recording = Recording::current();
        recording != nullptr && recording->made(*this)) {
        recording->initialize(device_side(), bytes);
    } else {
        context.gpu().staging.upload(bytes, device_side());
    }
    ++engine().counters.uploads;
    engine().counters.uploaded_bytes += size_bytes;
    device_valid = exports == 0;
    small_accesses = 0;
}

void Storage::refresh_host(const Span& bytes) {
    if (host_window.contains(bytes)) {
        return;
    }
    const bool partly = size_bytes >= smallest_partly_read_bytes &&
                        bytes.size() <= size_bytes / partly_read_share &&
                        partial_downloads_++ < most_partial_downloads;
    const Span wanted = partly ? bytes : all_bytes();
    download(wanted);
    host_window = wanted;
}

void Storage::wrote_device(const Span& bytes) {
    mirror_turn = 0;
    if (exports > 0) {
        download(bytes);
        count_export_transfer();
        return;
    }
    device_valid = true;
    host_window = {};
    partial_downloads_ = 0;
}

void Storage::take_device_side(Storage& other) {
    std::swap(allocation_, other.allocation_);
    wrote_device(all_bytes());
}

bool Storage::can_evict() const {
    return allocation_ != nullptr && pins == 0 && recordings == 0 &&
           (!workspace || workspace->is_abandoned());
}

void Storage::evict() {
    // A pending storage has no contents yet, and neither has one that was never written.
    const bool has_contents = !pending && (host != nullptr || !host_window.contains(all_bytes()));
    if (has_contents && !host_window.contains(all_bytes())) {
        download(all_bytes());
    }
    if (has_contents) {
        wrote_host();
    }
    free_device_side();
    ++engine().counters.evictions;
}

void Storage::free_device_side() {
    if (allocation_ == nullptr) {
        return;
    }
    context.resident.erase(place_);
    if (workspace) {
        workspace->release(std::exchange(allocation_, nullptr));
    } else {
        context.allocator().free(std::exchange(allocation_, nullptr));
    }
}

void Storage::wrote_host() {
    mirror_turn = 0;
    host_window = all_bytes();
    device_valid = false;
}

void Storage::download(const Span& bytes) {
    Gpu& gpu = context.gpu();
    const std::span target(host_side() + bytes.begin, static_cast<size_t>(bytes.size()));
    if (gpu.mirrors.holds(mirror_turn)) {
        gpu.stream.wait_idle();
        std::memcpy(target.data(), gpu.mirrors.contents(mirror_turn) + bytes.begin, target.size());
    } else {
        gpu.staging.download(device_side().advanced(bytes.begin), target);
    }
    ++engine().counters.downloads;
    engine().counters.downloaded_bytes += bytes.size();
    gpu.raise_reported_fault();
}

void Storage::count_export_transfer() {
    if (exports > 0 && ++export_transfers_ == export_transfers_before_warning) {
        engine().hooks.report_export_traffic(size_bytes);
    }
}

void Storage::update_orphan_state() {
    set_orphan(arrays == 0 && !pending && !readers.empty() && size_bytes >= smallest_orphan_bytes);
}

void Storage::set_orphan(bool orphan) {
    if (orphan == orphan_) {
        return;
    }
    orphan_ = orphan;
    context.orphan_bytes += orphan ? size_bytes : -size_bytes;
    if (orphan) {
        context.orphans.insert(this);
    } else {
        context.orphans.erase(this);
    }
}

View View::allocate(Context& context, const Dims& shape, DType dtype) {
    check_new_array(shape, dtype.item_bytes());
    Layout layout = Layout::contiguous(shape);
    return {.storage = std::make_shared<Storage>(context, layout.size() * dtype.item_bytes()),
            .dtype = dtype,
            .layout = std::move(layout)};
}

}  // namespace grilly
