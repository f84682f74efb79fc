// The one file that holds NumPy's table of functions.
#define GRILLY_DEFINES_NUMPY_API
#include "storage/python_api.h"

#include <chrono>
#include <thread>

namespace grilly {
namespace {

// At exit, Python before 3.14 ends a daemon thread by unwinding it. The destructors above would
// then use Python without the GIL, so the thread stops here, as it does in later versions.
struct Parking {
    ~Parking() {
        if (has_returned) {
            return;
        }
        while (true) {
            std::this_thread::sleep_for(std::chrono::hours(1));
        }
    }

    bool has_returned = false;
};

}  // namespace

void import_numpy() {
    if (PyArray_ImportNumPyAPI() < 0) {
        throw py::error_already_set();
    }
}

py::object call_python(py::handle function, std::span<PyObject* const> arguments,
                       py::handle names) {
    const size_t positional = arguments.size() - (names ? PyTuple_GET_SIZE(names.ptr()) : 0);
    Parking parking;
    PyObject* result =
        PyObject_Vectorcall(function.ptr(), arguments.data(), positional, names.ptr());
    parking.has_returned = true;
    return owned(result);
}

}  // namespace grilly
