#include "launch/estimates.h"

#include <cmath>
#include <cstring>

#include "graph/program.h"

namespace grilly {
namespace {

using vulkan::Unit;

// These are in multiply-adds, and err on the side of too many.
constexpr double invocation_cost = 16;
constexpr double variable_cost = 4;  // for each point, to find its place along one axis
// A function's cost in the table leaves out its special cases and its extra precision.
constexpr double function_factor = 4;
constexpr double complex_factor = 4;
// Of a kernel that gives no figure, for each byte of its arrays. That covers a pass of an FFT.
constexpr double byte_cost = 2;
// What memory delivers for an element whose neighbours are not wanted.
constexpr double scattered_bytes = 64;
// Of a GPU whose driver does not say.
constexpr double usual_cores = 8;

template <typename Number>
double number_in(const Scalar& scalar) {
    Number number{};
    std::memcpy(&number, scalar.bytes.data(), sizeof(number));
    return static_cast<double>(number);
}

double magnitude_of_count(double count) { return 1 + std::abs(count); }

// A loop may be long because a real number is large, or because it is small, as a step is.
double magnitude_of_real(double real) {
    const double magnitude = std::abs(real) + (1 / std::abs(real));
    return real != 0 && std::isfinite(magnitude) ? magnitude : 1;
}

double magnitude_of(DType dtype, const Scalar& scalar) {
    const bool is_wide = dtype.item_bytes() == 8;
    if (dtype.kind() == 'f' && dtype.item_bytes() >= 4) {
        return magnitude_of_real(is_wide ? number_in<double>(scalar) : number_in<float>(scalar));
    }
    if (dtype.kind() == 'i' || dtype.kind() == 'u') {
        return magnitude_of_count(is_wide ? number_in<int64_t>(scalar)
                                          : number_in<int32_t>(scalar));
    }
    return 1;
}

std::vector<double> magnitudes_of(const LaunchFacts& launch) {
    std::vector<double> magnitudes;
    for (const Argument& argument : launch.arguments) {
        if (argument.kind >= Field::Kind::float32) {
            magnitudes.push_back(magnitude_of_real(argument.real));
        } else if (argument.kind >= Field::Kind::index) {
            magnitudes.push_back(magnitude_of_count(static_cast<double>(argument.integer)));
        }
    }
    if (launch.program != nullptr) {
        for (const Program::Value& value : launch.program->values) {
            if (value.kind == Program::Value::Kind::scalar) {
                magnitudes.push_back(
                    magnitude_of(value.dtype, launch.program->scalars[value.detail]));
            }
        }
    }
    return magnitudes;
}

bool is_float64(const Argument& argument) {
    return argument.view != nullptr && argument.view->dtype.needs_float64();
}

}  // namespace

vulkan::Work work_per_point(const Program& program) {
    vulkan::Work work;
    work[Unit::float32] = variable_cost * static_cast<double>(program.variables.size());
    for (const Program::Value& value : program.values) {
        work[Unit::float32] += 1;
        work[Unit::bytes] += value.kind == Program::Value::Kind::pick ? scattered_bytes : 0;
        if (const Loop* loop = value.loop) {
            const bool is_complex = std::ranges::count(loop->inputs, 'c', &DType::kind) > 0;
            const bool in_float64 = loop->output.needs_float64() ||
                                    std::ranges::any_of(loop->inputs, &DType::needs_float64);
            work[in_float64 ? Unit::float64 : Unit::float32] +=
                loop->cost * (loop->cost > 1 ? function_factor : 1) *
                (is_complex ? complex_factor : 1);
        }
    }
    return work;
}

bool runs_unknown_code(const Program& program) {
    return std::ranges::any_of(program.values, [](const Program::Value& value) {
        return value.loop != nullptr && value.loop->definition.attr("may_cost_more").cast<bool>();
    });
}

vulkan::Demand estimate(const LaunchFacts& launch) {
    if (launch.pipeline.history) {
        return {.magnitudes = magnitudes_of(launch)};
    }
    vulkan::Work work;
    auto bytes = static_cast<double>(launch.spanned_bytes);
    bool is_all_program = false;
    if (const Program* program = launch.program) {
        const auto points = static_cast<double>(program->count_points());
        work.add(launch.pipeline.work_per_point, points);
        is_all_program =
            program->role == Program::Role::elementwise || program->role == Program::Role::folds;
        if (is_all_program) {
            const auto accesses = program->loads.size() + program->stores.size();
            bytes = std::min(bytes, points * scattered_bytes * static_cast<double>(accesses));
        }
    }
    if (launch.kernel.work) {
        // Too few workgroups to fill the device take as long as enough would.
        const double cores = launch.multiprocessors > 0 ? launch.multiprocessors : usual_cores;
        work.add(*launch.kernel.work,
                 std::max(cores / static_cast<double>(launch.workgroups), 1.0));
    } else if (!is_all_program) {
        const bool in_float64 =
            work[Unit::float64] > 0 || std::ranges::any_of(launch.arguments, is_float64);
        work[in_float64 ? Unit::float64 : Unit::float32] += byte_cost * bytes;
    }
    work[Unit::bytes] += bytes;
    work[Unit::float32] +=
        invocation_cost * static_cast<double>(launch.workgroups) * launch.pipeline.workgroup_size;
    return {.work = work};
}

}  // namespace grilly
