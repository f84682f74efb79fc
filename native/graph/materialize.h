// Launches the kernels that compute pending values.
#pragma once

#include "graph/expression.h"

namespace grilly {

// Does nothing for a storage that is null or is not pending.
void materialize(const StoragePointer& storage);
// Values of one shape that share an operand share a kernel.
void materialize_together(Vector<std::weak_ptr<Storage>> storages);
// The same. It drops the references first, so that memory is freed as early as it can be.
void materialize_together(Vector<StoragePointer> storages);
// Call before `storage` changes.
void materialize_readers(Storage& storage);
// The same for some of them.
void materialize_readers(Storage& storage, Vector<StoragePointer> readers);

}  // namespace grilly
