#include "graph/costs.h"

namespace grilly {
namespace {

// An H200 does 60 float64 additions in the time of a write and a read, and a consumer's card 10.
constexpr int storing_cost = 32;
// A broadcast value is small, so storing it costs a launch and no traffic. It is still computed
// in place if that takes three additions at most.
constexpr double most_counted_repeats = 10;
constexpr int most_free_cost = 3;
constexpr int most_free_nodes = 6;
constexpr int most_counted = 2 * storing_cost;

}  // namespace

int cost_of(const Expression& expression) {
    if (const Map* map = expression.as<Map>()) {
        return map->loop->shader_cost;
    }
    return expression.as<Extension>() != nullptr ? 1 : expression.as<Patch>() != nullptr ? 2 : 4;
}

Estimate::Estimate(const Storage& pending) : own_bytes_(pending.size_bytes) {
    add(*pending.pending);
    is_free = is_free && cost <= (outlives_operand_ ? 0 : most_free_cost) &&
              nodes_ <= most_free_nodes && loaded_bytes_ <= own_bytes_;
}

void Estimate::add(Expression& expression) {
    if (std::exchange(expression.last_walk, walk_) == walk_) {
        return;
    }
    ++nodes_;
    cost += expression.as<Product>() != nullptr ? most_counted : cost_of(expression);
    if (expression.as<Map>() == nullptr && expression.as<Extension>() == nullptr) {
        is_free = is_free && expression.as<Patch>() != nullptr && !expression.as<Patch>()->edits;
    }
    if (expression.as<Fold>() != nullptr) {
        has_fold = true;
        return;
    }
    for (const Operand& operand : expression.operands) {
        if (cost > most_counted || nodes_ > most_counted) {
            return;
        }
        if (Expression* producer = operand.producer()) {
            add(*producer);
        } else if (const StoragePointer& storage = operand.view.storage) {
            ++cost;
            loaded_bytes_ += storage->size_bytes;
            outlives_operand_ =
                outlives_operand_ || (storage->arrays == 0 && storage->size_bytes == own_bytes_);
        }
    }
}

bool Estimate::repays_storing(double evaluations) const {
    return std::min(evaluations - 1, most_counted_repeats) * cost > storing_cost;
}

}  // namespace grilly
