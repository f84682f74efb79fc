// Walks pending expressions and decides, for each, whether one kernel inlines it, also stores it,
// or needs it computed first.
#pragma once

#include "graph/program.h"
#include "storage/residency.h"

namespace grilly {

class Collector {
  public:
    struct Policy {
        bool can_store = true;  // intermediates may become extra outputs
        // These are not stored for being referenced: the caller writes the first, and the second
        // is an argument of the running call, so probably a temporary.
        const Storage* written = nullptr;
        const Storage* argument = nullptr;
        std::span<const StoragePointer> must_store;
    };

    // `source` gives the program its shape, and its result.
    Collector(const Operand& source, const Policy& policy);

    [[nodiscard]] bool stores(const Storage& storage) const;
    // Calls `launch`, which runs the program. If its arrays do not fit on the device together and
    // it can be cut in two, sets `blocker` instead.
    template <typename Launcher>
    void try_launch(Launcher launch) {
        try {
            launch();
            note_inlined();
        } catch (const DoesNotFit&) {
            blocker = middle_producer();
            if (!blocker) {
                throw;
            }
        }
    }

    Program program;
    // If set, the program is incomplete: materialize this and collect again.
    StoragePointer blocker;

  private:
    struct Visited {
        StoragePointer storage;
        Dims strides;
        Value value;
    };

    void note_inlined() const;
    [[nodiscard]] StoragePointer middle_producer() const;
    Value visit(const Operand& operand, const Dims& strides);
    Value visit_pending(const View& view);
    Value add_load(View view);
    Value add_scalar(DType dtype, const Scalar& scalar);
    [[nodiscard]] bool should_store(const StoragePointer& storage) const;

    Policy policy_;
    std::vector<Visited> visited_;
};

}  // namespace grilly
