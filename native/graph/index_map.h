// Where a kernel finds an element: a sum of variables times constant steps.
//
// The first variables are the axes that the kernel walks, which covers slices, flips, transposes,
// broadcasts and most reshapes. Others are derived from them, as a roll's wrapped coordinate is.
#pragma once

#include <span>

#include "storage/layout.h"
#include "storage/small_blocks.h"

namespace grilly {

struct Index {
    static Index of(size_t variable);

    [[nodiscard]] int64_t step(size_t variable) const {
        return variable < steps.size() ? steps[variable] : 0;
    }
    [[nodiscard]] bool has_steps_of(const Index& other) const;
    bool operator==(const Index& other) const {
        return constant == other.constant && has_steps_of(other);
    }
    // The variable that it depends on, if there is just one.
    [[nodiscard]] std::optional<size_t> lone_variable() const;
    [[nodiscard]] Index plus(int64_t shift) const { return {constant + shift, steps}; }
    void add_step(size_t variable, int64_t step);
    void add(const Index& other, int64_t times);

    int64_t constant = 0;
    Dims steps;  // for each variable; those that are left out are zero
};

// Equal indices of one space have equal numbers.
using IndexId = uint32_t;
using Coordinates = Vector<Index>;

// It takes values from zero up to its extent.
struct Variable {
    enum class Kind : uint8_t {
        axis,
        wrapped_once,  // the remainder of a source that is below twice the operand
        wrapped,       // source % operand
        divided,       // source / operand
        clamped,       // to zero and the operand
        mirrored,      // min(source, operand - source)
        picked,        // a gather's index, which is data; the operand is its bound
    };

    Kind kind = Kind::axis;
    int64_t extent = 0;
    IndexId source = 0;
    int64_t operand = 0;
};

// From the least value of an index to just past the greatest.
Span range_of(const Index& index, std::span<const Variable> variables);

class IndexSpace {
  public:
    const Index& operator[](IndexId id) const { return indices_[id]; }
    IndexId intern(Index index);
    [[nodiscard]] Span range(const Index& index) const { return range_of(index, variables); }

    size_t add_axis(int64_t extent);
    size_t add_pick(int64_t bound);

    // Each brings an index into [0, extent), with a new variable only where one is needed.
    Index wrap(Index index, int64_t extent);
    Index clamp(const Index& index, int64_t extent);
    Index mirror(const Index& index, int64_t extent, bool repeats_edge);

    // The coordinates of the element at a position in C order.
    Coordinates unravel(const Index& position, std::span<const int64_t> shape);

    Vector<Variable> variables;

  private:
    Index derive(Variable::Kind kind, const Index& source, int64_t operand, int64_t extent);
    [[nodiscard]] std::optional<Coordinates> unravel_evenly(const Index& position,
                                                            std::span<const int64_t> shape) const;

    Vector<Index> indices_;
};

// The offset that a layout gives these coordinates.
Index locate(const Layout& layout, std::span<const Index> coordinates);

}  // namespace grilly
