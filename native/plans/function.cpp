#include "plans/function.h"

#include "graph/selection.h"
#include "host/errors.h"

namespace grilly {

py::object Function::run(std::span<PyObject* const> arguments, py::handle names) {
    const auto compute = [&] { return call_python(body_, arguments, names); };
    if (traps_errors()) {
        return compute();
    }
    if (const py::object first = shortcut; !first.is_none()) {
        if (py::object result = call_python(first, arguments, names); !result.is_none()) {
            return result;
        }
    }
    // A key would need its length, which an elementwise function never asks for.
    if (std::ranges::any_of(arguments, is_selection)) {
        return compute();
    }
    const CallKey key(arguments, names);
    if (!key.is_complete || (key.arrays.empty() && !plans_without_arrays)) {
        return compute();
    }
    return cache_.entry_for<Planned>(key)->call(key, compute,
                                                [&] { return CallKey(arguments, names); });
}

py::object Function::call(py::handle self, std::span<PyObject* const> arguments, py::handle names) {
    ErrorScope errors;
    py::object result = run(arguments, names);
    errors.signal(self, names);
    return result;
}

}  // namespace grilly
