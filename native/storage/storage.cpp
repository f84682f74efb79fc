#include "storage/storage.h"

#include <cstring>

#include "graph/expression.h"
#include "launch/recording.h"
#include "storage/residency.h"

namespace grilly {
namespace {

// A small view of a large storage is downloaded alone.
constexpr int64_t smallest_partly_read_bytes = int64_t{1} << 20;
constexpr int64_t partly_read_share = 2;

constexpr int64_t shared_transfers_before_warning = 8;

}  // namespace

Storage::Storage(Context& context, int64_t size_bytes)
    : Storage(context, size_bytes, Recording::workspace_for(context)) {}

Storage::Storage(Context& context, int64_t size_bytes, std::shared_ptr<Workspace> workspace)
    : context(context),
      size_bytes(size_bytes),
      host_window(all_bytes()),
      workspace(std::move(workspace)) {}

Storage::~Storage() {
    drop_expression(*this);
    set_orphan(false);
    free_device_side();
    free_host_side();
}

void Storage::free_host_side() {
    // Dropping an array of someone else's can run Python code, so that comes last.
    py::object owner = std::move(host_owner);
    host = nullptr;
    if (std::exchange(made_host_owner_, false)) {
        context.spare_host_sides.offer(std::move(owner), size_bytes);
    }
}

bool Storage::is_still_lent() {
    PyObject* holder = host_owner.ptr();
    while (Py_REFCNT(holder) == 1 && PyArray_Check(holder) != 0) {
        auto* array = reinterpret_cast<PyArrayObject*>(holder);
        if (PyArray_CHKFLAGS(array, NPY_ARRAY_OWNDATA) != 0) {
            return borrowed = false;
        }
        if (PyArray_BASE(array) == nullptr) {
            return true;
        }
        holder = PyArray_BASE(array);
    }
    return true;
}

const vulkan::Region& Storage::device_side() {
    if (allocation_ == nullptr) {
        is_renewable = false;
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
        host_owner = context.spare_host_sides.take(size_bytes);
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
    upload({host_side(), static_cast<size_t>(size_bytes)}, 0);
    device_valid = true;
}

void Storage::upload(std::span<const std::byte> bytes, int64_t first_byte) {
    const vulkan::Region target = device_side().advanced(first_byte);
    if (Recording* recording = Recording::current();
        recording != nullptr && recording->made(*this)) {
        recording->initialize(target, bytes);
    } else {
        context.gpu().staging.upload(bytes, target, run_blocking);
    }
    engine().count_upload(bytes.size());
    small_accesses = forgone_bytes = 0;
}

bool Storage::try_upload_whole(const std::byte* source) {
    try {
        allocation_ = context.allocator().allocate(size_bytes);
        place_ = context.resident.insert(context.resident.end(), this);
        upload({source, static_cast<size_t>(size_bytes)}, 0);
    } catch (const vulkan::OutOfMemory&) {
        return false;
    }
    wrote_device();
    return true;
}

bool Storage::reads_in_part(int64_t count_bytes) {
    if (size_bytes < smallest_partly_read_bytes || count_bytes > size_bytes / partly_read_share) {
        return false;
    }
    partly_read_bytes_ += count_bytes + round_trip_bytes;
    return partly_read_bytes_ <= size_bytes;
}

void Storage::refresh_host(const Span& bytes) {
    if (!host_window.contains(bytes)) {
        const Span wanted = reads_in_part(bytes.size()) ? bytes : all_bytes();
        download(wanted, host_side() + wanted.begin);
        host_window = wanted;
    }
    raise_if_failed();
}

void Storage::read_into(const Span& bytes, std::byte* target_start) {
    download(bytes, target_start);
    raise_if_failed();
}

void Storage::raise_if_failed() {
    if (verdict) {
        context.gpu().verdicts.raise_if_failed(*verdict);
        verdict = nullptr;
    }
}

void Storage::note_deferred_write() {
    ++writes;
    // Otherwise a loop that reads on the host and writes on the device would download each time.
    if (!pending && host != nullptr && host_window.size() == size_bytes) {
        small_accesses = forgone_bytes = 0;
    }
}

void Storage::wrote_device() {
    note_deferred_write();
    mirror_turn = 0;
    device_valid = true;
    bypassed_host_side = false;
    host_window = {};
    partly_read_bytes_ = 0;
    if (host_owner && size_bytes >= smallest_orphan_bytes) {
        free_host_side();
    }
}

void Storage::take_contents(Storage& twin) {
    free_device_side();
    if (twin.allocation_ != nullptr) {
        allocation_ = std::exchange(twin.allocation_, nullptr);
        place_ = twin.place_;
        *place_ = this;
    }
    const py::object dropped = std::exchange(host_owner, std::move(twin.host_owner));
    made_host_owner_ = std::exchange(twin.made_host_owner_, false);
    lone_element_ = twin.lone_element_;
    host = twin.host == twin.lone_element_.bytes.data() ? lone_element_.bytes.data() : twin.host;
    twin.host = nullptr;
    host_window = std::exchange(twin.host_window, all_bytes());
    device_valid = std::exchange(twin.device_valid, true);
    bypassed_host_side = std::exchange(twin.bypassed_host_side, false);
    verdict = std::exchange(twin.verdict, nullptr);
    mirror_turn = std::exchange(twin.mirror_turn, 0);
    partly_read_bytes_ = twin.partly_read_bytes_ = 0;
    is_renewable = twin.is_renewable = false;
}

bool Storage::can_evict() const {
    return allocation_ != nullptr && pins == 0 && recordings == 0 &&
           (!workspace || workspace->is_abandoned());
}

void Storage::evict() {
    // A pending storage has no contents yet, and neither has one that was never written.
    const bool has_contents = !pending && (host != nullptr || !host_window.contains(all_bytes()));
    if (has_contents && !host_window.contains(all_bytes())) {
        download(all_bytes(), host_side());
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
    ++writes;
    mirror_turn = 0;
    host_window = all_bytes();
    device_valid = false;
}

void Storage::download(const Span& bytes, std::byte* target_start) {
    Gpu& gpu = context.gpu();
    const std::span target(target_start, static_cast<size_t>(bytes.size()));
    if (gpu.mirrors.holds(mirror_turn)) {
        gpu.mirrors.read(mirror_turn, bytes.begin, target);
    } else {
        gpu.staging.download(device_side().advanced(bytes.begin), target, run_blocking);
    }
    engine().count_download(target.size());
}

void Storage::count_shared_transfer() {
    if (size_bytes >= smallest_orphan_bytes &&
        ++shared_transfers_ == shared_transfers_before_warning) {
        engine().hooks.report_export_traffic(size_bytes);
    }
}

void Storage::update_orphan_state() {
    note_names(*this);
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
        context.new_orphans.push_back(weak_from_this());
    } else {
        context.orphans.erase(this);
    }
}

View View::allocate(Context& context, const Dims& shape, DType dtype) {
    check_new_array(shape, dtype.item_bytes());
    Layout layout = Layout::contiguous(shape);
    return {.storage = Storage::make(context, layout.size() * dtype.item_bytes()),
            .dtype = dtype,
            .layout = std::move(layout)};
}

}  // namespace grilly
