// The one file that holds NumPy's table of functions.
#define GRILLY_DEFINES_NUMPY_API
#include "storage/python_api.h"

namespace grilly {

void import_numpy() {
    if (PyArray_ImportNumPyAPI() < 0) {
        throw py::error_already_set();
    }
}

}  // namespace grilly
