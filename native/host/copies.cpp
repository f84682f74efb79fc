#include "host/copies.h"

#include <numeric>

#include "graph/fusion.h"
#include "host/host.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "storage/residency.h"

namespace grilly {
namespace {

// A smaller array is cheap to copy, and placement may well keep its work on the host.
constexpr int64_t smallest_direct_bytes = int64_t{1} << 20;
// Rearranging less on the host is quicker than compiling a kernel for it.
constexpr int64_t smallest_rearranged_bytes = int64_t{16} << 20;

// Whether two layouts of one shape put each element at the same distance from the first.
bool steps_alike(const Layout& left, const Layout& right) {
    for (size_t axis = 0; axis < left.shape.size(); ++axis) {
        if (left.shape[axis] > 1 && left.strides[axis] != right.strides[axis]) {
            return false;
        }
    }
    return true;
}

// The dense layout of this shape whose axes, from the outermost, are `axes`.
Layout packed_along(const Dims& shape, const Dims& axes) {
    Layout packed{.shape = shape, .strides = Dims(shape.size())};
    int64_t stride = 1;
    for (size_t place = axes.size(); place-- > 0;) {
        packed.strides[axes[place]] = stride;
        stride *= shape[axes[place]];
    }
    return packed;
}

// The axes of NumPy's copy, from the outermost.
Dims axes_of_copy(const Layout& layout, bool keeps_order) {
    Dims axes(layout.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    if (!keeps_order || steps_alike(layout, packed_along(layout.shape, axes))) {
        return axes;
    }
    Dims fortran = axes;
    std::ranges::reverse(fortran);
    if (steps_alike(layout, packed_along(layout.shape, fortran))) {
        return fortran;
    }
    std::ranges::sort(
        axes, {}, [&](int64_t axis) { return std::pair(-std::abs(layout.strides[axis]), axis); });
    return axes;
}

// Memory that a copy could do without is taken only from the first half of the device's, so that
// it pushes nothing out.
bool has_memory_to_spare(const Context& context, int64_t size_bytes) {
    const vulkan::Allocator& allocator = context.allocator();
    return allocator.allocated_bytes + size_bytes <= allocator.limit_bytes / 2;
}

bool can_upload_at_once(const Context& context, int64_t size_bytes) {
    // A recording's constants stay readable on the host.
    return !context.is_cpu() && !context.is_lost() && !engine().inherited_vulkan &&
           Recording::current() == nullptr && has_memory_to_spare(context, size_bytes);
}

std::optional<View> uploaded_at_once(Context& context, PyArrayObject* source) {
    const int64_t size_bytes = PyArray_NBYTES(source);
    if (size_bytes < smallest_direct_bytes) {
        return std::nullopt;
    }
    const DType dtype = DType::from(reinterpret_cast<PyObject*>(PyArray_DESCR(source)));
    const std::optional<Layout> layout = layout_of(source);
    if (!layout || !PyArray_ISNOTSWAPPED(source) || !can_upload_at_once(context, size_bytes)) {
        return std::nullopt;
    }
    Layout packed = packed_along(layout->shape, axes_of_copy(*layout, true));
    if (!steps_alike(*layout, packed)) {
        return std::nullopt;
    }
    auto storage = Storage::make(context, size_bytes);
    const auto* first = static_cast<const std::byte*>(PyArray_DATA(source));
    if (!storage->try_upload_whole(first)) {
        return std::nullopt;
    }
    return View{.storage = std::move(storage), .dtype = dtype, .layout = std::move(packed)};
}

// A computed copy of `view` whose axes in memory are `axes`, if that is worth making.
std::optional<View> rearranged_on_device(View view, const Dims& axes) {
    const int64_t size_bytes = view.layout.size() * view.dtype.item_bytes();
    if (size_bytes < smallest_rearranged_bytes ||
        !has_memory_to_spare(view.storage->context, size_bytes)) {
        return std::nullopt;
    }
    view.layout = view.layout.permuted(axes);
    View copy = compacted(std::move(view));
    try {
        materialize(copy.storage);
    } catch (const DoesNotFit&) {
        return std::nullopt;
    }
    return copy;
}

// Null if the host side is the better way.
py::object downloaded_at_once(const View& view, bool keeps_order) {
    if (view.layout.size() * view.dtype.item_bytes() < smallest_direct_bytes ||
        view.storage->host_window.contains(view.bytes())) {
        return {};
    }
    const Dims axes = axes_of_copy(view.layout, keeps_order);
    const Layout packed = packed_along(view.layout.shape, axes);
    const std::optional<View> source =
        steps_alike(view.layout, packed) ? view : rearranged_on_device(view, axes);
    if (!source) {
        return {};
    }
    py::object result = new_ndarray(view.dtype, packed, nullptr, false);
    void* target = PyArray_DATA(reinterpret_cast<PyArrayObject*>(result.ptr()));
    source->storage->read_into(source->bytes(), static_cast<std::byte*>(target));
    view.storage->bypassed_host_side = view.storage->bypassed_host_side || view.covers_storage();
    return result;
}

py::object copy_of_ndarray(py::handle ndarray, NPY_ORDER order) {
    return owned(PyArray_NewCopy(reinterpret_cast<PyArrayObject*>(ndarray.ptr()), order));
}

}  // namespace

py::object snapshot(Context& context, py::handle ndarray) {
    if (PyArray_CheckExact(ndarray.ptr()) == 0) {
        throw py::type_error("expected a NumPy array");
    }
    std::optional<View> view =
        uploaded_at_once(context, reinterpret_cast<PyArrayObject*>(ndarray.ptr()));
    if (!view) {
        return adopt_host(context, copy_of_ndarray(ndarray, NPY_KEEPORDER));
    }
    view->storage->bypassed_host_side = true;
    if (Listener* listener = Listener::current()) {
        listener->allocated(*view, true);
    }
    return new_array(std::move(*view));
}

py::object copy_to_numpy(const View& view, bool keeps_order) {
    compute_for_read(view);
    const Listener::Scope muted(nullptr);
    if (py::object result = downloaded_at_once(view, keeps_order)) {
        return result;
    }
    return copy_of_ndarray(read_host(view), keeps_order ? NPY_KEEPORDER : NPY_CORDER);
}

void restore_host_sides(Context& context) {
    const auto is_owed = [&](const Storage& storage) {
        return storage.bypassed_host_side && !storage.host_valid(storage.all_bytes()) &&
               !storage.pending && !storage.verdict && !context.is_lost() &&
               !engine().inherited_vulkan;
    };
    Vector<StoragePointer> owed;
    for (Storage* storage : context.resident) {
        if (is_owed(*storage)) {
            owed.push_back(storage->shared_from_this());
        }
    }
    for (const StoragePointer& storage : owed) {
        const EngineLock lock;
        // Another thread may have written it while this one waited for the lock.
        if (is_owed(*storage)) {
            storage->refresh_host(storage->all_bytes());
        }
    }
}

}  // namespace grilly
