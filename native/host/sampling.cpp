#include "host/sampling.h"

#include "host/host.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

py::object interned(const std::string& text) {
    return owned(PyUnicode_InternFromString(text.c_str()));
}

struct SamplingNames {
    py::object context = interned("_context");
    py::object counter = interned("_counter");
    py::object device = interned("_device");
    py::object is_active = interned("is_active");
    py::object module = interned("__name__");
    py::object numpys = interned("_numpys");
    py::object out = interned("out");
    py::object size = interned("size");
};

// Never destroyed, as the interpreter ends first.
const SamplingNames& sampling_names() {
    static const auto* const instance = new SamplingNames;
    return *instance;
}

py::object attribute_of(py::handle object, py::handle name) {
    return owned(PyObject_GetAttr(object.ptr(), name.ptr()));
}

bool is_plain_item(PyObject* object) {
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || object == Py_None ||
           PyBool_Check(object) || PyUnicode_CheckExact(object);
}

bool is_plain_argument(PyObject* object, int64_t large) {
    if (PyTuple_CheckExact(object) || PyList_CheckExact(object)) {
        const std::span items(PySequence_Fast_ITEMS(object), PySequence_Fast_GET_SIZE(object));
        return std::ssize(items) < large && std::ranges::all_of(items, is_plain_item);
    }
    return is_plain_item(object) || PyType_Check(object) || PyArray_DescrCheck(object) ||
           PyArray_IsScalar(object, Double) || PyArray_IsScalar(object, Integer);
}

// Of an array that NumPy can have at no cost, and whose dtype ours can hold.
std::optional<int64_t> elements_on_host(PyObject* object, bool is_written) {
    if (PyArray_CheckExact(object)) {
        auto* data = reinterpret_cast<PyArrayObject*>(object);
        const bool is_usual = PyArray_TYPE(data) == NPY_DOUBLE || PyArray_ISINTEGER(data);
        return is_usual && PyArray_ISNOTSWAPPED(data) ? std::optional<int64_t>(PyArray_SIZE(data))
                                                      : std::nullopt;
    }
    const ArrayObject* array = peek_array(object);
    if (array == nullptr || array->selection != nullptr) {
        return std::nullopt;
    }
    const Storage& storage = *array->view.storage;
    const bool is_there = is_written ? array->writable && is_cheap_to_write_on_host(storage)
                                     : storage.host_valid(storage.all_bytes());
    return is_there ? std::optional(array->view.layout.size()) : std::nullopt;
}

// The product of the extents, or `large` if it is more or they are not plain integers.
int64_t count_samples(std::span<PyObject* const> extents, int64_t large) {
    int64_t count = 1;
    for (PyObject* extent : extents) {
        if (extent == Py_None) {
            continue;
        }
        if (PyIndex_Check(extent) == 0) {
            return large;
        }
        const int64_t length = PyNumber_AsSsize_t(extent, nullptr);
        count = std::min(count * std::clamp<int64_t>(length, 0, large), large);
    }
    return count;
}

bool holds_numbers(py::handle ndarray) {
    const int type = PyArray_TYPE(reinterpret_cast<PyArrayObject*>(ndarray.ptr()));
    // The one dtype from outside NumPy that our arrays have is bfloat16.
    return PyTypeNum_ISNUMBER(type) || PyTypeNum_ISUSERDEF(type);
}

bool is_named(PyObject* keyword, py::handle name) {
    return keyword == name.ptr() || PyUnicode_Compare(keyword, name.ptr()) == 0;
}

}  // namespace

Sampling::Sampling(const py::object& parts)
    : name_(interned(parts.attr("name").cast<std::string>())),
      body_(parts.attr("body")),
      wants_numpy_(parts.attr("wants_numpy")),
      default_device_(parts.attr("default_device")),
      size_place_(parts.attr("size_place").cast<int64_t>()),
      large_(parts.attr("large").cast<int64_t>()),
      writes_(parts.attr("writes").cast<bool>()) {}

bool Sampling::is_small(std::span<PyObject* const> given, py::handle names) const {
    const SamplingNames& named = sampling_names();
    const auto keywords = names ? items_of(names.ptr()) : std::span<PyObject* const>();
    const int64_t positional = std::ssize(given) - std::ssize(keywords);
    PyObject* size = Py_None;
    // Parameters can broadcast to the product of their sizes.
    int64_t spread = 1;
    for (int64_t at = 0; at < std::ssize(given); ++at) {
        PyObject* keyword = at < positional ? nullptr : keywords[at - positional];
        const bool is_size = keyword != nullptr ? is_named(keyword, named.size) : at == size_place_;
        const bool is_length = size_place_ == no_size && at == 0 && PyLong_Check(given[at]);
        size = is_size || is_length ? given[at] : size;
        if (is_plain_argument(given[at], large_)) {
            continue;
        }
        const bool is_parameter = keyword != nullptr
                                      ? !is_size && !is_named(keyword, named.out)
                                      : at < (size_place_ == no_size ? 1 : size_place_);
        const std::optional<int64_t> elements = elements_on_host(given[at], writes_);
        if (!is_parameter || !elements) {
            return false;
        }
        spread = std::min(spread * std::min(*elements, large_), large_);
    }
    const std::span<PyObject* const> extents =
        PyTuple_Check(size) ? items_of(size) : std::span<PyObject* const>(&size, 1);
    return spread < large_ &&
           count_samples(size_place_ == every_argument ? given : extents, large_) < large_;
}

Context* Sampling::context_for(std::span<PyObject* const> arguments) {
    py::object device = attribute_of(arguments[0], sampling_names().device);
    for (PyObject* argument : arguments.subspan(1)) {
        if (const ArrayObject* array = peek_array(argument)) {
            const py::object& own = array->view.storage->context.device;
            if (!device.is_none() && !device.is(own)) {
                return nullptr;
            }
            device = own;
        }
    }
    if (device.is_none()) {
        device = owned(PyObject_CallNoArgs(default_device_.ptr()));
    }
    py::object context = attribute_of(device, sampling_names().context);
    if (!context.is(last_context_object_)) {
        last_context_ = context.cast<Context*>();
        last_context_object_ = std::move(context);
    }
    return engine().options.double_by_default ? last_context_ : nullptr;
}

py::object Sampling::for_numpy(const ArrayObject& array) const {
    const EngineLock lock;
    if (array.scalar) {
        return read_element(array.view);
    }
    return writes_ ? write_host(array.view) : read_host(array.view);
}

bool Sampling::caller_wants_numpy() const {
    PyObject* globals = PyEval_GetGlobals();
    PyObject* module =
        globals != nullptr ? PyDict_GetItem(globals, sampling_names().module.ptr()) : nullptr;
    return module != nullptr &&
           owned(PyObject_GetItem(wants_numpy_.ptr(), module)).ptr() == Py_True;
}

py::object Sampling::call(py::handle /*self*/, std::span<PyObject* const> arguments,
                          py::handle names) {
    const SamplingNames& named = sampling_names();
    const size_t positional = arguments.size() - (names ? items_of(names.ptr()).size() : 0);
    if (positional == 0 || arguments.size() > most_arguments || engine().options.strict ||
        Recording::current() != nullptr || Listener::current() != nullptr ||
        attribute_of(attribute_of(arguments[0], named.counter), named.is_active).ptr() == Py_True ||
        !is_small(arguments.subspan(1), names)) {
        return call_python(body_, arguments, names);
    }
    // Without an argument the result is a number, which needs no device.
    Context* context = arguments.size() > 1 ? context_for(arguments) : nullptr;
    if (context == nullptr && arguments.size() > 1) {
        return call_python(body_, arguments, names);
    }
    std::array<py::object, most_arguments> held{attribute_of(arguments[0], named.numpys)};
    std::array<PyObject*, most_arguments> passed{};
    for (size_t at = 0; at < arguments.size(); ++at) {
        if (const ArrayObject* array = peek_array(arguments[at])) {
            held[at] = for_numpy(*array);
        }
        passed[at] = held[at] ? held[at].ptr() : arguments[at];
    }
    py::object result =
        owned(PyObject_VectorcallMethod(name_.ptr(), passed.data(), positional, names.ptr()));
    ++engine().counters.host_ops;
    if (context == nullptr || !PyArray_CheckExact(result.ptr()) || !holds_numbers(result) ||
        caller_wants_numpy()) {
        return result;
    }
    const EngineLock lock;
    return adopt_host(*context, result);
}

}  // namespace grilly
