// Matches keyword arguments from Python with the fields of a kernel.
#pragma once

#include <span>

#include "launch/kernel.h"

namespace grilly {

using Argument = Field::Argument;

// As a vectorcall passes them.
struct Keywords {
    std::span<PyObject* const> names;
    std::span<PyObject* const> values;
};

// One for each field, or for each of its items. Raises TypeError for one too few or too many.
std::vector<Argument> match_arguments(const Kernel& kernel, const Keywords& given);

// A copy of the kernel whose launches need not give these fields.
Kernel with_presets(Kernel kernel, const Keywords& given);

}  // namespace grilly
