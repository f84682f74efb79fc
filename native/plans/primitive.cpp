#include "plans/primitive.h"

#include "graph/elementwise.h"
#include "host/host.h"
#include "storage/placement.h"

namespace grilly {
namespace {

template <typename Convert>
py::tuple convert_each(std::span<PyObject* const> items, Convert convert) {
    py::tuple result(items.size());
    for (size_t at = 0; at < items.size(); ++at) {
        PyTuple_SET_ITEM(result.ptr(), at, py::object(convert(items[at])).release().ptr());
    }
    return result;
}

py::object borrowed(PyObject* object) { return py::reinterpret_borrow<py::object>(object); }

template <size_t Count>
std::array<py::handle, Count> fields_of(py::handle tuple) {
    if (PyTuple_Check(tuple.ptr()) == 0 || items_of(tuple).size() != Count) {
        throw py::type_error("a primitive's rule must give an Outline of Results");
    }
    std::array<py::handle, Count> fields;
    std::ranges::copy(items_of(tuple), fields.begin());
    return fields;
}

// The value with NumPy's arrays in place of ours. Only those that are written are writable.
py::object lower(PyObject* value, std::span<const ArrayObject* const> written) {
    if (const ArrayObject* array = as_array(value)) {
        return std::ranges::count(written, array) > 0 ? write_host(array->view)
                                                      : read_host(array->view);
    }
    if (!is_container(value)) {
        return borrowed(value);
    }
    py::tuple items =
        convert_each(items_of(value), [&](PyObject* item) { return lower(item, written); });
    return std::ranges::equal(items_of(items), items_of(value))
               ? borrowed(value)
               : make_container(py::type::handle_of(value), std::move(items));
}

}  // namespace

Primitive::Primitive(const py::object& definition)
    : name_(definition.attr("name").cast<std::string>()),
      rule_(definition.attr("rule")),
      host_(definition.attr("host")),
      device_(definition.attr("device")),
      composed_(definition.attr("composed")) {}

void Primitive::apply_rule(Entry& entry, const CallKey& key,
                           std::span<PyObject* const> arguments) const {
    Entry ruled;
    for (const ArrayObject* array : key.arrays) {
        join_context(ruled.context, array->view, name_);
    }
    const py::object outline = call_python(rule_, arguments);
    // These are named tuples, whose fields are far quicker to reach by position.
    const auto [results, steps, writes, device] = fields_of<4>(outline);
    if (ruled.context == nullptr) {
        ruled.context = &device.attr("_context").cast<Context&>();
    }
    ruled.gives_tuple = PyTuple_CheckExact(results.ptr());
    ruled.has_only_empty_results = true;
    for (const py::handle given :
         ruled.gives_tuple ? borrowed(results.ptr()) : py::make_tuple(results)) {
        std::optional<Result>& result = ruled.results.emplace_back();
        if (given.is_none()) {
            continue;
        }
        const auto [shape, dtype] = fields_of<2>(given);
        result = {.dtype = DType::from(dtype)};
        if (!shape.is_none()) {
            result->shape = to_dims(shape);
            check_new_array(*result->shape, result->dtype.item_bytes());
        }
        ruled.has_fixed_shapes = ruled.has_fixed_shapes && result->shape;
        ruled.has_only_empty_results = ruled.has_only_empty_results && result->shape &&
                                       Layout{.shape = *result->shape}.size() == 0;
    }
    for (const py::handle array : writes) {
        check_writable(expect_array(array));
        ruled.written.push_back(std::ranges::find(key.arrays, as_array(array)) -
                                key.arrays.begin());
        if (ruled.written.back() == key.arrays.size()) {
            throw std::logic_error(name_ + ": writes an array that is no argument");
        }
        ruled.has_only_empty_results = false;
    }
    std::vector<const View*> views;
    views.reserve(key.arrays.size());
    for (const ArrayObject* array : key.arrays) {
        views.push_back(&array->view);
    }
    ruled.steps = count_steps(name_, steps, views);
    // Another thread may have come first, and be reading the entry.
    if (entry.context == nullptr) {
        entry = std::move(ruled);
    }
}

bool Primitive::belongs_on_host(const Entry& entry, const CallKey& key) const {
    std::vector<const View*> reads;
    reads.reserve(key.arrays.size());
    const View* write = nullptr;
    for (size_t at = 0; at < key.arrays.size(); ++at) {
        if (!entry.written.empty() && at == entry.written.front()) {
            write = &key.arrays[at]->view;
        } else {
            reads.push_back(&key.arrays[at]->view);
        }
    }
    const EngineLock lock;
    if (!entry.has_fixed_shapes) {
        note_data_dependent_shape(*entry.context);
    }
    return runs_on_host(*entry.context,
                        {.name = name_, .elements = entry.steps, .reads = reads, .write = write});
}

template <typename Convert>
py::object Primitive::conform(const Entry& entry, py::handle given, Convert convert) const {
    const auto one = [&](PyObject* value, const std::optional<Result>& result) -> py::object {
        if (!result) {
            return py::none();
        }
        py::object array = convert(value, *result);
        const Dims& shape = expect_array(array).view.layout.shape;
        if (result->shape && shape != *result->shape) {
            throw std::logic_error(name_ + ": gave the shape " + to_string(shape) +
                                   ", and its rule says " + to_string(*result->shape));
        }
        return array;
    };
    if (!entry.gives_tuple) {
        return one(given.ptr(), entry.results.front());
    }
    if (!is_container(given) || items_of(given).size() != entry.results.size()) {
        throw std::logic_error(name_ + ": gave another number of results than its rule says");
    }
    auto result = entry.results.begin();
    return convert_each(items_of(given), [&](PyObject* item) { return one(item, *result++); });
}

// Wherever it ran, each result is all of a new storage in C order, so later steps can be planned.
py::object Primitive::as_outlined(const Entry& entry, const CallKey& key, py::handle given) const {
    const EngineLock lock;
    std::vector<const Storage*> taken;
    taken.reserve(key.arrays.size() + entry.results.size());
    for (const ArrayObject* array : key.arrays) {
        taken.push_back(array->view.storage.get());
    }
    return conform(entry, given, [&](PyObject* value, const Result& result) {
        View view = expect_array(value).view;
        const Layout plain = Layout::contiguous(view.layout.shape);
        const bool fits =
            view.dtype == result.dtype && view.covers_storage() &&
            view.layout.broadcast_to(plain.shape) == plain.broadcast_to(plain.shape) &&
            std::ranges::count(taken, view.storage.get()) == 0;
        if (!fits) {
            view = evaluate_loop(*entry.context, copy_loop(result.dtype), plain.shape,
                                 {Operand::of(view)});
        }
        view.layout = plain;
        view.storage->first_array = nullptr;  // or the form's own object would be its base
        taken.push_back(view.storage.get());
        return new_array(std::move(view));
    });
}

py::object Primitive::run_on_host(const Entry& entry, const CallKey& key,
                                  std::span<PyObject* const> arguments) const {
    std::vector<const ArrayObject*> written;
    written.reserve(entry.written.size());
    for (const size_t at : entry.written) {
        written.push_back(key.arrays[at]);
    }
    // Other threads may compute meanwhile, but not move what is being written.
    const auto throughout = written.empty() ? nullptr : std::make_unique<EngineLock>();
    const py::tuple lowered = convert_each(arguments, [&](PyObject* value) {
        const EngineLock lock;
        return lower(value, written);
    });
    const NotingErrors noting;
    return conform(entry, call_python(host_, items_of(lowered)),
                   [&](PyObject* value, const Result& result) {
                       const EngineLock lock;
                       return adopt_result(*entry.context, value, result.dtype);
                   });
}

py::object Primitive::run(Entry& entry, const CallKey& key,
                          std::span<PyObject* const> arguments) const {
    if (entry.has_only_empty_results) {
        const py::tuple nothing =
            convert_each(std::vector<PyObject*>(entry.results.size(), Py_None), borrowed);
        return conform(entry, nothing, [&](PyObject* /*value*/, const Result& result) {
            return new_array(View::allocate(*entry.context, result.shape.value(), result.dtype));
        });
    }
    const bool on_host = belongs_on_host(entry, key);
    if (on_host && !host_.is_none()) {
        return run_on_host(entry, key, arguments);
    }
    const bool is_composed = on_host || device_.is_none();
    const auto compute = [&] {
        return as_outlined(entry, key, call_python(is_composed ? composed_ : device_, arguments));
    };
    if (!key.is_complete) {
        return compute();
    }
    return (is_composed ? entry.composed : entry.on_device).call(key, compute, [&] {
        return CallKey(arguments, nullptr);
    });
}

py::object Primitive::call(py::handle self, std::span<PyObject* const> arguments,
                           py::handle names) {
    if (names) {
        throw py::type_error(name_ + ": a primitive takes its arguments by position");
    }
    const CallKey key(arguments, nullptr);
    const auto entry = key.is_complete ? cache_.entry_for<Entry>(key) : std::make_shared<Entry>();
    if (entry->context == nullptr) {
        apply_rule(*entry, key, arguments);
    }
    Listener* listener = Listener::current();
    if (listener == nullptr) {
        return run(*entry, key, arguments);
    }
    if (!composed_.is_none() && listener->looks_inside(name_) && !entry->has_only_empty_results) {
        return as_outlined(*entry, key, call_python(composed_, arguments));
    }
    if (!entry->has_fixed_shapes) {
        listener->escaped();
    }
    PrimitiveCall call{.primitive = self,
                       .arguments = convert_each(arguments, borrowed),
                       .written = py::tuple(entry->written.size())};
    for (size_t at = 0; at < entry->written.size(); ++at) {
        call.written[at] = py::handle(&key.arrays[entry->written[at]]->base);
    }
    const Listener::Scope muted(nullptr);
    listener->calling(call);
    py::object result = run(*entry, key, arguments);
    listener->called(call, result);
    return result;
}

}  // namespace grilly
