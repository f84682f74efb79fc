#include "host/sampling.h"

#include "host/host.h"
#include "launch/recording.h"
#include "plans/listener.h"

namespace grilly {
namespace {

constexpr size_t most_sampling_arguments = 8;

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

}  // namespace

Sampling::Sampling(const py::object& parts)
    : name_(interned(parts.attr("name").cast<std::string>())),
      body_(parts.attr("body")),
      wants_numpy_(parts.attr("wants_numpy")),
      default_device_(parts.attr("default_device")),
      size_place_(parts.attr("size_place").cast<int64_t>()),
      large_(parts.attr("large").cast<int64_t>()) {}

bool Sampling::is_small(std::span<PyObject* const> given, py::handle names) const {
    if (!std::ranges::all_of(given, [&](PyObject* it) { return is_plain_argument(it, large_); })) {
        return false;
    }
    if (size_place_ == -1) {
        return count_samples(given, large_) < large_;
    }
    const auto keywords = names ? items_of(names.ptr()) : std::span<PyObject* const>();
    const int64_t positional = std::ssize(given) - std::ssize(keywords);
    PyObject* size = size_place_ >= 0 && size_place_ < positional ? given[size_place_] : Py_None;
    for (size_t at = 0; at < keywords.size(); ++at) {
        if (PyUnicode_Compare(keywords[at], sampling_names().size.ptr()) == 0) {
            size = given[positional + at];
        }
    }
    const auto extents = PyTuple_Check(size) ? items_of(size) : std::span<PyObject* const>(&size, 1);
    return count_samples(extents, large_) < large_;
}

Context* Sampling::context_for(py::handle generator) const {
    py::object device = attribute_of(generator, sampling_names().device);
    if (device.is_none()) {
        device = owned(PyObject_CallNoArgs(default_device_.ptr()));
    }
    return attribute_of(device, sampling_names().context).cast<Context*>();
}

bool Sampling::caller_wants_numpy() const {
    PyObject* globals = PyEval_GetGlobals();
    PyObject* module =
        globals != nullptr ? PyDict_GetItem(globals, sampling_names().module.ptr()) : nullptr;
    return module != nullptr && owned(PyObject_GetItem(wants_numpy_.ptr(), module)).ptr() == Py_True;
}

py::object Sampling::call(py::handle /*self*/, std::span<PyObject* const> arguments,
                          py::handle names) {
    const SamplingNames& named = sampling_names();
    const size_t positional = arguments.size() - (names ? items_of(names.ptr()).size() : 0);
    if (positional == 0 || arguments.size() > most_sampling_arguments || engine().options.strict ||
        Recording::current() != nullptr || Listener::current() != nullptr ||
        attribute_of(attribute_of(arguments[0], named.counter), named.is_active).ptr() == Py_True ||
        !is_small(arguments.subspan(1), names)) {
        return call_python(body_, arguments, names);
    }
    // Without an argument the result is a number, which needs no device.
    Context* context = arguments.size() > 1 ? context_for(arguments[0]) : nullptr;
    if (context != nullptr && !context->float64) {
        return call_python(body_, arguments, names);
    }
    const py::object numpys = attribute_of(arguments[0], named.numpys);
    std::array<PyObject*, most_sampling_arguments> passed{};
    std::ranges::copy(arguments, passed.begin());
    passed[0] = numpys.ptr();
    py::object result =
        owned(PyObject_VectorcallMethod(name_.ptr(), passed.data(), positional, names.ptr()));
    ++engine().counters.host_ops;
    if (context == nullptr || !PyArray_CheckExact(result.ptr()) ||
        !PyArray_ISNUMBER(reinterpret_cast<PyArrayObject*>(result.ptr())) || caller_wants_numpy()) {
        return result;
    }
    const EngineLock lock;
    return adopt_host(*context, result);
}

}  // namespace grilly
