// The graph of values that have been asked for and not yet computed.
#pragma once

#include "graph/forms.h"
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

    // Null unless the operand is pending.
    [[nodiscard]] Expression* producer() const {
        return view.storage ? view.storage->pending.get() : nullptr;
    }

    Kind kind = Kind::array;
    View view;  // only an array has a storage
    Scalar scalar;
    size_t reader_slot = 0;  // where the storage lists this operand
};

// What lay behind an expression when it was made. Some of that may have been computed since.
struct History {
    int depth = 0;  // of reductions and of shifted reads, each of which may take a kernel
    bool has_arithmetic = false;
    bool has_split_fold = false;
};

// The value fills its storage in C order.
struct Expression {
    static void* operator new(size_t size_bytes) { return allocate_small(size_bytes); }
    static void operator delete(void* block) { PyMem_Free(block); }

    template <typename Kind>
    [[nodiscard]] const Kind* as() const {
        return std::get_if<Kind>(&form);
    }

    Form form;
    DType dtype;
    Dims shape;
    Vector<Operand> operands;

    History history;
    uint64_t serial = 0;       // greater than that of any operand
    bool is_new = true;        // it counts towards the context's backlog
    bool is_named = true;      // an array object reaches it
    bool is_due = false;       // it is about to be stored, so any kernel that can should do that
    bool was_inlined = false;  // a kernel computed it without storing it
    StoragePointer unchecked;  // a gather keeps itself alive until its indices have been checked
    List<Storage*>::iterator place;

    // For walks over the graph, which may be nested in a survey.
    uint64_t last_walk = 0;
    uint64_t last_survey = 0;
    uint32_t visit = 0;
};

// A number that no walk or survey has had.
uint64_t new_stamp();
uint64_t latest_serial();

// Makes `storage` pending. Its operands learn that it reads them.
void attach_expression(Storage& storage, Form form, DType dtype, const Dims& shape,
                       Vector<Operand> operands);
void drop_expression(Storage& storage);
void move_expression(Storage& from, Storage& to);
void replace_operand(Storage& storage, size_t index, View view);
// Has every reader of `from`, which the caller keeps alive, read `to` instead.
void move_readers(Storage& from, const StoragePointer& to);

// These keep the context's backlog up to date.
void note_names(Storage& storage);
void leave_backlog(Storage& storage);

View whole_view(const StoragePointer& pending);

// The pending values that the program can still reach and that depend on `storage`, without
// going through another such value. `any_gather` counts each unchecked gather as one of them.
Vector<StoragePointer> referenced_readers(const Storage& storage, bool any_gather = false);

}  // namespace grilly
