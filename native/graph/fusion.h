// When pending expressions are launched.
#pragma once

#include "graph/expression.h"

namespace grilly {

// A new array whose value is pending. The operands must be broadcast to `shape`.
View defer(Context& context, const Loop& loop, const Dims& shape, std::vector<Operand> operands);
// As `defer`, but computed at once where waiting is not allowed.
View compute(Context& context, const Loop& loop, const Dims& shape, std::vector<Operand> operands);

// Launches the kernel that computes a pending storage; does nothing for any other.
void materialize(const StoragePointer& storage);
// All must be pending. Consumers go first, and take their producers along as extra outputs.
void materialize_together(std::vector<StoragePointer> storages);
// Call before `storage` changes.
void materialize_readers(Storage& storage);
// Computes the scalars that alone keep a dropped array alive.
void release_elements(Context& context);
void materialize_referenced(Context& context);

// target[...] = source on the device, as if all of `source` were read first. `source` has the
// target's shape. `argument` is the storage of the call's right-hand side, if it has one.
void store(const View& target, Operand source, const Storage* argument);

}  // namespace grilly
