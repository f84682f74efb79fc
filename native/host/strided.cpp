#include "host/strided.h"

#include <cmath>

#include "host/at_hand.h"
#include "host/errors.h"

namespace grilly::strided {
namespace {

// Before this version of its C API, that of 2.3, NumPy's loop for a power knows no shortcuts.
constexpr int numpy_with_quick_powers = 0x14;

struct Method {
    PlaneLoop own = nullptr;
    bool only_moves = false;  // it does no arithmetic, and so sets no flags
    bool is_known = false;
};

ElementType type_of(DType dtype) {
    return {.kind = dtype.kind(), .item_bytes = dtype.item_bytes()};
}

Method find_method(const Loop& loop) {
    if (&loop == &copy_loop(loop.output)) {
        return {
            .own = copying_loop(loop.output.item_bytes()), .only_moves = true, .is_known = true};
    }
    const PlaneLoop own = find_plane_loop(loop.name, type_of(loop.output));
    // A user's operation may have any name.
    if (own == nullptr ||
        !loop.definition.attr("numpy").is(py::module_::import("numpy").attr(loop.name.c_str()))) {
        return {.is_known = true};
    }
    return {.own = own, .only_moves = loop.name == "where", .is_known = true};
}

Method method_of(const Loop& loop) {
    static auto* const by_id = new std::vector<Method>;
    if (loop.id >= by_id->size() || !(*by_id)[loop.id].is_known) [[unlikely]] {
        const Method found = find_method(loop);
        by_id->resize(std::max<size_t>(by_id->size(), loop.id + 1));
        (*by_id)[loop.id] = found;
    }
    return (*by_id)[loop.id];
}

template <typename Work>
void compute(bool sets_flags, bool is_repeatable, Work work) {
    if (!sets_flags) {
        work();
    } else if (is_repeatable) {
        ErrorScope::watch_repeatable(work);
    } else {
        ErrorScope::watch(work);
    }
}

template <typename Real>
bool are_ordinary_reals(const char* first, int64_t step_bytes, int64_t count) {
    bool are_all = true;
    for (int64_t at = 0; at < count; ++at) {
        const auto value = at_hand::load<Real>(first + (at * step_bytes));
        are_all &= std::isfinite(value) && !(value == 0 && std::signbit(value));
    }
    return are_all;
}

// Whether no amendment of NumPy's function concerns these elements. Amendments are for complex and
// 16-bit numbers, for infinities, NaN and -0, and for an integer divisor of zero.
bool are_ordinary(DType dtype, bool is_last, const char* first, int64_t step_bytes, int64_t count) {
    count = step_bytes == 0 ? 1 : count;
    if (dtype.kind() == 'f' && dtype.item_bytes() >= 4) {
        return dtype.item_bytes() == 4 ? are_ordinary_reals<float>(first, step_bytes, count)
                                       : are_ordinary_reals<double>(first, step_bytes, count);
    }
    for (int64_t at = 0; is_last && at < count; ++at) {
        const std::span element(first + (at * step_bytes), dtype.item_bytes());
        if (std::ranges::all_of(element, [](char byte) { return byte == 0; })) {
            return false;
        }
    }
    return dtype.kind() == 'i' || dtype.kind() == 'u';
}

// The target and the inputs of one operation, and the buffers that stand in for some of them.
class Pass {
  public:
    Pass(const Elements& target, std::span<const Elements> inputs)
        : grid_(*target.layout), count_(inputs.size() + 1) {
        for (size_t index = 0; index < count_; ++index) {
            const Elements& given = index == 0 ? target : inputs[index - 1];
            Track& track = tracks_[index];
            track.first = given.first;
            track.item_bytes = given.dtype.item_bytes();
            if (given.layout != nullptr) {
                grid_.follow(track, *given.layout);
            } else {
                grid_.lay_out(track, 0);
            }
        }
    }

    [[nodiscard]] int64_t size() const { return grid_.size(); }

    void set_apart(size_t index) {
        if (grid_.disturbs(tracks_[0], tracks_[index])) {
            pack(index);
        }
    }

    bool cast(size_t index, DType from, DType to, bool only_widens) {
        if (const PlaneLoop loop = find_casting_loop(type_of(from), type_of(to))) {
            const std::array both{new_buffer(index, to.item_bytes()), tracks_[index]};
            compute(from.kind() == 'f', true, [&] { fill(loop, both); });
            tracks_[index] = both[0];
            return true;
        }
        if (!only_widens || !is_lone(index)) {
            return false;
        }
        Track& track = tracks_[index];
        const Scalar wide = at_hand::widened(from, track.first, to);
        track = new_buffer(index, to.item_bytes());
        at_hand::copy_one(track.first, wide.bytes.data(), to.item_bytes());
        return true;
    }

    void run_own(PlaneLoop loop) const { grid_.run(loop, std::span(tracks_).first(count_)); }

    bool run_numpys(const Loop& loop, bool is_new) {
        const npy_intp length = size();
        std::array<char*, most_arrays> data{};
        std::array<npy_intp, most_arrays> steps{};
        for (size_t index = 1; index < count_; ++index) {
            if (!grid_.even_step(tracks_[index])) {
                pack(index);
            }
            data[index - 1] = tracks_[index].first;
            steps[index - 1] = grid_.even_step(tracks_[index]).value_or(0);
            if (loop.amended && !are_ordinary(loop.inputs[index - 1], index + 1 == count_,
                                              data[index - 1], steps[index - 1], length)) {
                return false;
            }
        }
        // NumPy 2.4's loops for `negative` and `isnan` give wrong answers for strided outputs.
        const Track& target = tracks_[0];
        const bool is_dense = grid_.even_step(target) == target.item_bytes;
        data[count_ - 1] = is_dense ? target.first : allocate(0, length * target.item_bytes);
        steps[count_ - 1] = target.item_bytes;
        compute(loop.sets_flags, is_new,
                [&] { loop.inner(data.data(), &length, steps.data(), loop.inner_data); });
        if (PyErr_Occurred() != nullptr) {
            throw py::error_already_set();
        }
        if (!is_dense) {
            Track results{.first = data[count_ - 1], .item_bytes = target.item_bytes};
            grid_.lay_out(results, target.item_bytes);
            grid_.run(copying_loop(target.item_bytes), std::array{target, results});
        }
        return true;
    }

  private:
    [[nodiscard]] bool is_lone(size_t index) const {
        return size() == 1 || grid_.even_step(tracks_[index]) == 0;
    }

    // An array needs one at most, since what lies in a buffer is even and overlaps nothing.
    char* allocate(size_t index, int64_t size_bytes) {
        buffers_[index].reset(new char[size_bytes]);
        return buffers_[index].get();
    }

    // For an input's elements in a row, or for the only one.
    Track new_buffer(size_t index, int64_t item_bytes) {
        const bool repeats = is_lone(index);
        Track track{.first = allocate(index, (repeats ? 1 : size()) * item_bytes),
                    .item_bytes = item_bytes};
        grid_.lay_out(track, repeats ? 0 : item_bytes);
        return track;
    }

    // From the second track to the first, which is a buffer's.
    void fill(PlaneLoop loop, const std::array<Track, 2>& both) const {
        if (both[0].step_bytes[0] == 0) {
            loop({both[0].first, both[1].first}, lone_axis, lone_axis);
        } else {
            grid_.run(loop, both);
        }
    }

    void pack(size_t index) {
        const int64_t item_bytes = tracks_[index].item_bytes;
        const std::array both{new_buffer(index, item_bytes), tracks_[index]};
        fill(copying_loop(item_bytes), both);
        tracks_[index] = both[0];
    }

    Grid grid_;
    size_t count_;
    std::array<Track, most_arrays> tracks_;
    std::array<std::unique_ptr<char[]>, most_arrays> buffers_;
};

// Loops over elements and rows come here at every step, and need no grid. The target has one axis
// at most, and no input overlaps it unless it has none.
bool run_in_a_line(PlaneLoop own, bool sets_flags, const Loop& loop, const Elements& target,
                   bool is_new, std::span<const Elements> inputs) {
    const auto step_bytes = [](const Elements& array) {
        const Layout* layout = array.layout;
        const bool moves = layout != nullptr && !layout->shape.empty() && layout->shape[0] > 1;
        return moves ? layout->strides[0] * array.dtype.item_bytes() : 0;
    };
    Pointers first{target.first};
    Axis line{.extent = target.layout->size(), .step_bytes = {step_bytes(target)}};
    for (size_t index = 0; index < inputs.size(); ++index) {
        if (inputs[index].dtype != loop.inputs[index]) {
            return false;
        }
        first[index + 1] = inputs[index].first;
        line.step_bytes[index + 1] = step_bytes(inputs[index]);
    }
    compute(sets_flags, is_new, [&] { own(first, line, lone_axis); });
    return true;
}

}  // namespace

bool can_run(const Loop& loop) {
    return (loop.inner != nullptr && loop.inputs.size() < most_arrays) ||
           method_of(loop).own != nullptr;
}

bool run(const Loop& loop, const Elements& target, bool is_new, std::span<const Elements> inputs) {
    if (!can_run(loop) || target.dtype != loop.output) {
        return false;
    }
    const Method method = method_of(loop);
    const bool sets_flags = loop.sets_flags && !method.only_moves;
    if (method.own != nullptr && target.layout->shape.size() <= (is_new ? 1U : 0U) &&
        run_in_a_line(method.own, sets_flags, loop, target, is_new, inputs)) {
        return true;
    }
    Pass pass(target, inputs);
    // NumPy takes `x ** 0.5` for `sqrt`, which its loop does only for many elements, and lately.
    if (loop.amended && !target.layout->shape.empty() &&
        (pass.size() == 1 || PyArray_RUNTIME_VERSION < numpy_with_quick_powers)) {
        return false;
    }
    for (size_t index = 0; index < inputs.size(); ++index) {
        if (const DType given = inputs[index].dtype; given != loop.inputs[index]) {
            if (!pass.cast(index + 1, given, loop.inputs[index], !method.only_moves)) {
                return false;
            }
        } else if (!is_new && inputs[index].layout != nullptr) {
            pass.set_apart(index + 1);
        }
    }
    if (method.own == nullptr) {
        return pass.run_numpys(loop, is_new);
    }
    compute(sets_flags, is_new, [&] { pass.run_own(method.own); });
    return true;
}

}  // namespace grilly::strided
