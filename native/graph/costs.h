// What computing a pending value costs, against storing it. The unit is an addition.
#pragma once

#include "graph/expression.h"

namespace grilly {

// Of one element, without its operands.
int cost_of(const Expression& expression);
// How much code it adds to a kernel.
inline int bulk_of(const Expression& expression) { return std::max(cost_of(expression), 1); }

// Of one element with all its pending producers, beyond the load that would replace them. The count
// stops where the answer to every question below is settled.
struct Estimate {
    explicit Estimate(const Storage& pending);

    // Whether computing each element this many times costs more than a write and a read.
    [[nodiscard]] bool repays_storing(double evaluations) const;

    int cost = -1;
    bool has_fold = false;  // the count does not go behind one
    // Computing it is as quick as loading it, however often it is wanted.
    bool is_free = true;

  private:
    void add(Expression& expression);

    uint64_t walk_ = new_stamp();
    int nodes_ = 0;
    int64_t own_bytes_;
    int64_t loaded_bytes_ = 0;
    bool outlives_operand_ = false;  // as after `x = x + 1`, which a loop would lengthen each time
};

}  // namespace grilly
