// Bindings for making, viewing, computing and reading arrays.
#include "graph/apply.h"
#include "graph/elementwise.h"
#include "graph/fusion.h"
#include "graph/masking.h"
#include "host/copies.h"
#include "host/host.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "python/bindings.h"

namespace grilly {
namespace {

py::object new_empty(View view) {
    if (Listener* listener = Listener::current()) {
        listener->allocated(view, false);
    }
    return new_array(std::move(view));
}

py::object empty(Context& context, py::handle shape, py::handle dtype) {
    return new_empty(View::allocate(context, to_dims(shape), DType::from(dtype)));
}

// Memory is taken on first use, which may come after hours of earlier passes are queued. A smaller
// array is left to fail then, since little work comes before that.
void check_that_it_fits(const View& view) {
    constexpr int64_t checked_bytes = int64_t{1} << 32;
    const Storage& storage = *view.storage;
    if (storage.size_bytes <= checked_bytes || storage.context.is_cpu()) {
        return;
    }
    const uint64_t limit_bytes = storage.context.allocator().limit_bytes;
    if (std::cmp_greater(storage.size_bytes, limit_bytes)) {
        constexpr double gibibyte = 1 << 30;
        throw vulkan::OutOfMemory(
            py::str("cannot allocate {:,.1f} GiB for an array of shape {}: {} has {:,.1f} GiB")
                .format(static_cast<double>(storage.size_bytes) / gibibyte,
                        to_tuple(view.layout.shape), storage.context.device.attr("name"),
                        static_cast<double>(limit_bytes) / gibibyte));
    }
}

py::object allocate(Objects arguments) {
    expect_count(arguments, 3);
    View view = View::allocate(expect_array(arguments[0]).view.storage->context,
                               to_dims(arguments[1]), DType::from(arguments[2]));
    check_that_it_fits(view);
    return new_empty(std::move(view));
}

py::object full(Context& context, py::handle shape, py::handle descriptor, py::handle value) {
    const DType dtype = DType::from(descriptor);
    return new_array(evaluate_loop(context, copy_loop(dtype), to_dims(shape),
                                   {Operand::of(dtype, Scalar::pack(dtype, value))}));
}

py::object positions(Context& context, py::handle shape, py::handle strides) {
    const Operand operand{
        .kind = Operand::Kind::positions,
        .view = {.dtype = DType::int64(),
                 .layout = {.shape = to_dims(shape), .strides = to_dims(strides)}}};
    const Layout& layout = operand.view.layout;
    if (context.is_cpu() || layout.shape.size() != layout.strides.size()) {
        throw py::value_error("positions: needs a Vulkan device and a stride for each axis");
    }
    return new_array(evaluate_loop(context, copy_loop(DType::int64()), layout.shape, {operand}));
}

py::object convert(py::handle array, py::handle dtype) {
    if (py::object selection = convert_selection(array, DType::from(dtype))) {
        return selection;
    }
    const View& view = expect_array(array).view;
    return new_array(evaluate_loop(view.storage->context, copy_loop(DType::from(dtype)),
                                   view.layout.shape, {Operand::of(view)}));
}

py::object view(py::handle object, py::handle shape, py::handle strides, int64_t offset,
                bool writable, py::handle descriptor) {
    const ArrayObject& array = expect_array(object);
    const DType dtype = descriptor.is_none() ? array.view.dtype : DType::from(descriptor);
    const int64_t start_bytes = array.view.layout.offset * array.view.dtype.item_bytes();
    if (start_bytes % dtype.item_bytes() != 0) {
        throw py::value_error("view: the array does not start on an element of " + dtype.name());
    }
    return new_view(array, dtype,
                    {.offset = (start_bytes / dtype.item_bytes()) + offset,
                     .shape = to_dims(shape),
                     .strides = to_dims(strides)},
                    writable);
}

py::object transposed(Objects arguments) {
    expect_count(arguments, 1);
    const ArrayObject& array = expect_array(arguments[0]);
    Layout layout = array.view.layout;
    if (const size_t rank = layout.shape.size(); rank >= 2) {
        std::swap(layout.shape[rank - 2], layout.shape[rank - 1]);
        std::swap(layout.strides[rank - 2], layout.strides[rank - 1]);
    }
    return new_view(array, array.view.dtype, std::move(layout), true);
}

void become(py::handle array, py::handle other) {
    // A plan notes no views. If the array is an argument, its key shows the change.
    if (expect_array(array).view.storage != expect_array(other).view.storage) {
        note_escape();
    }
    rebind(expect_array(array), expect_array(other).view);
}

py::object as_scalar(Objects arguments) {
    expect_count(arguments, 1);
    ArrayObject& array = expect_array(arguments[0]);
    array.scalar = array.view.layout.shape.empty();
    return py::reinterpret_borrow<py::object>(arguments[0]);
}

py::object evaluate(Objects arrays) {
    std::vector<View> views;
    views.reserve(arrays.size());
    for (PyObject* array : arrays) {
        views.push_back(expect_array(array).view);
    }
    evaluate_views(views);
    return py::none();
}

py::object call(Operation& operation, const py::args& arguments) {
    const std::vector<py::handle> objects(arguments.begin(), arguments.end());
    return apply_operation(operation, objects);
}

void call_into(Operation& operation, py::handle target, const py::args& arguments) {
    const std::vector<py::handle> objects(arguments.begin(), arguments.end());
    apply_into(operation, expect_array(target), objects);
}

py::object find_memory_order(Objects arrays) {
    std::vector<const Layout*> layouts;
    for (PyObject* array : arrays) {
        layouts.push_back(&expect_array(array).view.layout);
        if (layouts.back()->shape.size() != layouts.front()->shape.size()) {
            throw py::value_error("memory_order: the arrays must have the same number of axes");
        }
    }
    const std::optional<Dims> order = memory_order(layouts);
    return order ? py::object(to_tuple(*order)) : py::none();
}

py::object ask_is_selection(Objects arguments) {
    expect_count(arguments, 1);
    return py::bool_(is_selection(arguments[0]));
}

// The array that owns the memory, which elements these are, and how often it has been written.
// None where the contents can change without that count, or no array would keep the memory.
py::object version(py::handle array) {
    note_escape();
    const View& view = expect_array(array).view;
    Storage& storage = *view.storage;
    if (storage.pending || storage.first_array == nullptr || storage.is_reached_by_numpy() ||
        Recording::current() != nullptr) {
        return py::none();
    }
    const Layout layout = view.layout.broadcast_to(view.layout.shape).value_or(Layout{});
    const auto owner = py::reinterpret_borrow<py::object>(storage.first_array);
    return py::make_tuple(owner,
                          py::make_tuple(storage.serial, view.dtype.code, layout.offset,
                                         to_tuple(layout.shape), to_tuple(layout.strides)),
                          storage.writes);
}

void clear_error(py::handle array) {
    const StoragePointer storage = expect_array(array).view.storage;
    materialize(storage);
    if (const VerdictPointer verdict = storage->verdict) {
        storage->context.gpu().verdicts.dismiss(*verdict);
        // What was computed from it before keeps the error.
        materialize_readers(*storage);
        storage->verdict = nullptr;
    }
}

// `with Exclusive():` keeps other threads out of the array layer for several calls.
struct Exclusive {
    std::optional<EngineLock> lock;
};

}  // namespace

void bind_arrays(py::module_& module) {
    py::class_<Exclusive>(module, "Exclusive")
        .def(py::init())
        .def("__enter__",
             [](Exclusive& self) {
                 note_escape();
                 self.lock.emplace();
             })
        .def("__exit__", [](Exclusive& self, const py::args& /*failure*/) { self.lock.reset(); });
    module.def("lock_for_good", [] { engine().lock->acquire(); });
    py::class_<Operation>(module, "Operation")
        .def(py::init<std::string, size_t, py::object, py::object>())
        .def("__call__", call, Locked())
        .def("into", call_into, Locked());

    module.def("empty", empty, Locked());
    module.def("full", full, Locked());
    module.def("positions", positions, Locked());
    module.def("convert", convert, Locked());
    module.def("view", view, py::arg("array"), py::arg("shape"), py::arg("strides"),
               py::arg("offset") = 0, py::arg("writable") = true, py::arg("dtype") = py::none());
    module.def("rebind", become, Locked());
    bind_hot<allocate>(module, "allocate");
    bind_hot<transposed>(module, "transposed");
    bind_hot<as_scalar>(module, "as_scalar");
    module.def("set_writable",
               [](py::handle array, bool writable) { expect_array(array).writable = writable; });
    bind_hot<evaluate>(module, "evaluate",
                       "evaluate(*arrays)\n--\n\n"
                       "Launches the kernels that compute these arrays, without waiting.\n\n"
                       "Reading an array does this anyway. It is for timing, and for choosing\n"
                       "where a chain of operations is cut.");
    module.def("shares_storage", [](py::handle left, py::handle right) {
        return expect_array(left).view.storage == expect_array(right).view.storage;
    });

    bind_hot<find_memory_order>(module, "memory_order");
    bind_hot<ask_is_selection>(module, "is_selection");
    module.def("version", version, Locked());
    module.def("clear_error", clear_error, Locked());

    module.def("adopt_host", adopt_host, Locked());
    module.def("snapshot", snapshot, Locked());
    module.def("copy_to_numpy", [](py::handle array, bool keeps_order) {
        wait_for_kernels_of(expect_array(array).view);
        const EngineLock lock;
        return copy_to_numpy(View(expect_array(array).view), keeps_order);
    });
    module.def("restore_host_sides", restore_host_sides);
    module.def("share_host", share_host, Locked());
    module.def("read_host", [](py::handle array) {
        wait_for_kernels_of(expect_array(array).view);
        const EngineLock lock;
        return read_host(expect_array(array).view);
    });
    module.def(
        "write_host",
        [](py::handle array) {
            check_writable(expect_array(array));
            return write_host(expect_array(array).view);
        },
        Locked());
    module.def(
        "export_host", [](py::handle array) { return export_host(expect_array(array)); }, Locked());
}

}  // namespace grilly
