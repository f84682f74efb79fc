// The graph of values that have been asked for and not yet computed.
#pragma once

#include "graph/operation.h"
#include "storage/storage.h"

namespace grilly {

struct Operand {
    enum class Kind : uint8_t {
        array,
        scalar,
        positions,  // each element is the offset that the layout gives it
    };

    static Operand of(View view) { return {.kind = Kind::array, .view = std::move(view)}; }
    static Operand of(DType dtype, const Scalar& scalar) {
        return {.kind = Kind::scalar, .view = {.dtype = dtype}, .scalar = scalar};
    }

    Kind kind = Kind::array;
    View view;  // only an array has a storage
    Scalar scalar;
    size_t reader_slot = 0;  // where the storage lists this operand
};

// Upper bounds on a kernel that inlines every pending producer of an expression.
struct Weight {
    int steps = 0;
    int inputs = 0;
    int cost = 0;
};

struct Expression {
    const Loop* loop;
    Dims shape;
    std::vector<Operand> operands;  // broadcast to `shape`
    Weight weight;
    uint64_t serial = 0;  // grows with time
    uint64_t last_visit = 0;
    bool inlined_before = false;  // a kernel computed it without storing it
    std::list<Storage*>::iterator place;
};

Weight weigh(const Loop& loop, std::span<const Operand> operands);
// Makes `storage` pending. Its operands learn that it reads them.
void attach_expression(Storage& storage, const Loop& loop, const Dims& shape,
                       std::vector<Operand> operands);
void drop_expression(Storage& storage);
// Has every reader of `from`, which the caller keeps alive, read `to` instead.
void move_readers(Storage& from, const StoragePointer& to);

// The pending values that the program can still reach and that depend on `storage`, without
// going through another such value.
std::vector<StoragePointer> referenced_readers(const Storage& storage);

}  // namespace grilly
