// Assignment on a device. Most writes wait like any other operation: the storage's old contents
// move to a nameless storage, where their readers follow them, and it becomes pending itself.
#pragma once

#include "graph/expression.h"

namespace grilly {

// target[...] = source, as if all of `source` were read first. `source` has the target's shape.
// `argument` is the storage of the call's right-hand side, if it has one.
void store(const View& target, Operand source, const Storage* argument, bool may_wait);

}  // namespace grilly
