// What can be done with a mask, and with the selections that it gives, without counting it.
//
// Each function gives a null object or false where it does not apply; the general path then runs.
#pragma once

#include "graph/operation.h"
#include "graph/selection.h"

namespace grilly {

struct Operand;

// Whether work on this device may stay pending, with nothing that must hear of each step.
bool allows_selections(const Context& context);

// x[mask], as a selection.
py::object select_later(const Masked& source);

// A loop over selections of equal masks, and operands that broadcast whatever their length is.
// `operands` are what `objects` hold, and none is resolved for that.
py::object map_selections(const Loop& loop, std::span<const py::handle> objects,
                          Vector<Operand> operands);
py::object convert_selection(py::handle array, DType dtype);
// Gives a selection the values of another, which `map_selections` made from it.
bool overwrite_selection(ArrayObject& target, const ArrayObject& result);

// x[mask] = value, where that is a selection of an equal mask.
bool assign_selection(const Masked& target, ArrayObject& value);

}  // namespace grilly
