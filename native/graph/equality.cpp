#include "graph/equality.h"

#include <cstring>

#include "graph/expression.h"

namespace grilly {
namespace {

// Operands that are shared are compared again, so without a bound the work could double each step.
constexpr int most_compared_expressions = 256;

bool have_same_mapping(const Layout& left, const Layout& right) {
    return left.shape == right.shape &&
           left.broadcast_to(left.shape) == right.broadcast_to(right.shape);
}

bool have_same_form(const Expression& left, const Expression& right) {
    if (const Map* map = left.as<Map>()) {
        return right.as<Map>() != nullptr && map->loop == right.as<Map>()->loop;
    }
    const Extension* ours = left.as<Extension>();
    const Extension* theirs = right.as<Extension>();
    return ours != nullptr && theirs != nullptr && ours->before == theirs->before &&
           ours->edge == theirs->edge;
}

class ValueComparison {
  public:
    bool of_views(const View& given_left, const View& given_right) {
        const View left = without_copies(given_left);
        const View right = without_copies(given_right);
        if (left.dtype != right.dtype || !have_same_mapping(left.layout, right.layout)) {
            return false;
        }
        return left.storage == right.storage ||
               (left.storage->pending && right.storage->pending &&
                &left.storage->context == &right.storage->context &&
                of_expressions(*left.storage->pending, *right.storage->pending));
    }

  private:
    bool of_expressions(const Expression& left, const Expression& right) {
        return ++compared_ <= most_compared_expressions && have_same_form(left, right) &&
               left.shape == right.shape &&
               std::ranges::equal(left.operands, right.operands,
                                  [this](const Operand& one, const Operand& other) {
                                      return of_operands(one, other);
                                  });
    }

    bool of_operands(const Operand& left, const Operand& right) {
        if (left.kind != right.kind || left.view.dtype != right.view.dtype) {
            return false;
        }
        if (left.kind == Operand::Kind::scalar) {
            return std::memcmp(left.scalar.bytes.data(), right.scalar.bytes.data(),
                               left.view.dtype.item_bytes()) == 0;
        }
        return left.kind == Operand::Kind::positions ? left.view.layout == right.view.layout
                                                     : of_views(left.view, right.view);
    }

    int compared_ = 0;
};

}  // namespace

View without_copies(View view) {
    while (view.storage->pending) {
        const Expression& expression = *view.storage->pending;
        const Map* map = expression.as<Map>();
        if (map == nullptr || map->loop != &copy_loop(view.dtype) ||
            !have_same_mapping(view.layout, Layout::contiguous(expression.shape))) {
            break;
        }
        View source = expression.operands.front().view;
        if (!source.storage || source.dtype != view.dtype) {
            break;
        }
        view = std::move(source);
    }
    return view;
}

bool same_value(const View& left, const View& right) {
    return ValueComparison().of_views(left, right);
}

}  // namespace grilly
