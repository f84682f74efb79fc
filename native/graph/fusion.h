// Makes pending values, and decides when those that nobody has asked for are launched after all.
#pragma once

#include "graph/materialize.h"

namespace grilly {

// Whether an operation on these operands may be left pending.
bool may_wait(std::span<const Operand> operands);

// A new array whose value is pending. The operands must be broadcast to `shape`.
View defer(Context& context, const Loop& loop, const Dims& shape, Vector<Operand> operands);
// As `defer`, but computed at once where waiting is not allowed.
View compute(Context& context, const Loop& loop, const Dims& shape, Vector<Operand> operands);
// As `compute`, for any form. `result` is all of a storage that has never been used.
void define(const View& result, Form form, Vector<Operand> operands);

// Call before making a pending value of this size from these operands.
void make_way(Context& context, std::span<const Operand> operands, int64_t result_bytes);
// Computes the small values that alone keep a dropped array alive, and dropped gathers. The next
// operation is about to read `continued` and may share its kernel, so that one waits for a later
// call.
void release_dropped(Context& context, const Storage* continued = nullptr);
// Computes every gather, so that its errors are known.
void materialize_gathers(Context& context);
void materialize_referenced(Context& context);

}  // namespace grilly
