// Computes a patch where its base lies, by writing the piece alone.
#pragma once

#include "graph/collector.h"

namespace grilly {

// The most writes that share a launch; as in shaders/elementwise/small_writes.comp.
inline constexpr int most_small_writes = 6;

// Whether a pending value is a patch for which that beats one pass over the whole array.
bool is_edited_in_place(const Storage& pending);
// Takes a step towards computing such a value. The caller removes any blockers and tries again.
Blockers try_edit(const StoragePointer& patched);

// Whether `source`, which has the target's shape, can be written by the launch for small writes.
bool is_small_write(const View& target, const Operand& source);

// A computed copy of a computed storage, whose memory `heir` could take over.
StoragePointer duplicate(const StoragePointer& original, const Storage* heir = nullptr);

}  // namespace grilly
