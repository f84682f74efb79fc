// Runs elementwise work wherever it belongs: on the host, or as a pending expression.
#pragma once

#include "graph/expression.h"

namespace grilly {

// A new array of `shape` in C order, to which every operand broadcasts.
View evaluate_loop(Context& context, const Loop& loop, const Dims& shape, Vector<Operand> operands);
// The same in the memory order of the operands, which NumPy calls K.
View evaluate_in_order(Context& context, const Loop& loop, const Dims& shape,
                       Vector<Operand> operands);
// Writes the result to `target`, to whose shape every operand broadcasts.
void evaluate_loop_into(const View& target, const Loop& loop, Vector<Operand> operands);
// target[...] = source, converted to the target's dtype.
void copy_into(const View& target, Operand source);
// Launches those that are pending.
void evaluate_views(std::span<const View> views);

}  // namespace grilly
