#include "vulkan/metal.h"

#include <algorithm>
#include <map>
#include <utility>

#include "vulkan/error.h"
#include "vulkan/module.h"

namespace grilly::vulkan {
namespace metal {
namespace {

using ir::Id;
using ir::Instruction;
using Operands = std::vector<uint32_t>;

// Numbers from the SPIR-V specification.
enum Opcode : uint8_t {
    unsigned_to_float = 112,
    convert_unsigned = 113,
    convert_signed = 114,
    convert_float = 115,
    negate = 127,
    add = 129,
    subtract = 131,
    multiply_integers = 132,
    multiply = 133,
    vector_times_scalar = 142,
    multiply_unsigned_extended = 151,
    multiply_signed_extended = 152,
    shift_right = 194,
    shift_left = 196,
};
constexpr uint32_t built_in = 11;
constexpr uint32_t number_of_workgroups = 24;
constexpr uint32_t fused_multiply_add = 50;

class Rewriter {
  public:
    explicit Rewriter(ir::Module& module) : module_(module) {
        for (const auto& [opcode, operands] : module.head) {
            // glslang imports GLSL's built-in functions first, and always.
            if (opcode == ir::op_import && glsl_ == 0) {
                glsl_ = operands[0];
            } else if (opcode == ir::op_decorate && operands[1] == built_in &&
                       operands[2] == number_of_workgroups) {
                grid_ = operands[0];
            }
        }
        if (grid_ == 0) {
            throw Error("arithmetic for Metal needs a shader that uses gl_NumWorkGroups");
        }
    }

    void run() {
        for (Instruction& instruction : std::exchange(module_.code, {})) {
            const uint32_t opcode = instruction.opcode;
            if (opcode == multiply_unsigned_extended || opcode == multiply_signed_extended) {
                instruction = in_64_bits(instruction);
            } else if (is_float_step(instruction)) {
                instruction = as_fma(instruction);
            }
            module_.code.push_back(std::move(instruction));
        }
    }

  private:
    static bool is_product(uint32_t opcode) {
        return opcode == multiply || opcode == vector_times_scalar;
    }

    // Cooperative matrices have no fma.
    [[nodiscard]] bool is_float_step(const Instruction& step) const {
        return (is_product(step.opcode) || step.opcode == add || step.opcode == subtract) &&
               module_.type(step.operands[0]).opcode != ir::op_type_cooperative_matrix;
    }

    Instruction as_fma(const Instruction& step) {
        const Id type = step.operands[0];
        const Id left = step.operands[2];
        const Id right =
            step.opcode == vector_times_scalar ? spread(type, step.operands[3]) : step.operands[3];
        Operands operands{type, step.operands[1], glsl_, fused_multiply_add};
        if (is_product(step.opcode)) {
            const Id sign_bit = emit(shift_left, uint32(), {grid_depth(), number(31)});
            const Id negative_zero = emit(ir::op_bitcast, float32(), {sign_bit});
            operands.insert(operands.end(), {left, right, from_float32(type, negative_zero)});
        } else {
            const Id one = emit(unsigned_to_float, float32(), {grid_depth()});
            const Id sign = step.opcode == add ? one : emit(negate, float32(), {one});
            operands.insert(operands.end(), {right, from_float32(type, sign), left});
        }
        return {ir::op_extended, operands};
    }

    // The result is a structure of the low and the high half.
    Instruction in_64_bits(const Instruction& step) {
        const Id narrow = module_.type(step.operands[0]).operands[1];
        const Id wide = shaped_like(narrow, type_with(ir::op_type_int, {64, 0}));
        const Opcode convert =
            step.opcode == multiply_signed_extended ? convert_signed : convert_unsigned;
        const Id left = emit(convert, wide, {step.operands[2]});
        const Id right = emit(convert, wide, {step.operands[3]});
        const Id product = emit(multiply_integers, wide, {left, right});
        const Id shift = spread(shaped_like(narrow, uint32()), number(32));
        const Id low = emit(convert, narrow, {product});
        const Id high = emit(convert, narrow, {emit(shift_right, wide, {product, shift})});
        return {ir::op_construct, {step.operands[0], step.operands[1], low, high}};
    }

    Id grid_depth() {
        const Id grid = emit(ir::op_load, type_with(ir::op_type_vector, {uint32(), 3}), {grid_});
        return emit(ir::op_extract, uint32(), {grid, 2});
    }

    Id from_float32(Id type, Id value) {
        const Id scalar = components(type) > 1 ? module_.type(type).operands[1] : type;
        return spread(type, scalar == float32() ? value : emit(convert_float, scalar, {value}));
    }

    Id spread(Id type, Id scalar) {
        const uint32_t count = components(type);
        return count > 1 ? emit(ir::op_construct, type, Operands(count, scalar)) : scalar;
    }

    Id shaped_like(Id model, Id scalar) {
        const uint32_t count = components(model);
        return count > 1 ? type_with(ir::op_type_vector, {scalar, count}) : scalar;
    }

    [[nodiscard]] uint32_t components(Id type) const {
        const auto& [opcode, operands] = module_.type(type);
        return opcode == ir::op_type_vector ? operands[2] : 1;
    }

    Id uint32() { return type_with(ir::op_type_int, {32, 0}); }
    Id float32() { return type_with(ir::op_type_float, {32}); }

    // A type may be declared only once.
    Id type_with(uint32_t opcode, Operands operands) {
        for (const Instruction& global : module_.globals) {
            if (global.opcode == opcode &&
                std::ranges::equal(std::span(global.operands).subspan(1), operands)) {
                return global.operands[0];
            }
        }
        const Id id = module_.new_id();
        operands.insert(operands.begin(), id);
        module_.globals.push_back({opcode, std::move(operands)});
        module_.note(module_.globals.back());
        return id;
    }

    Id number(uint32_t value) {
        Id& id = numbers_[value];
        if (id == 0) {
            id = module_.new_id();
            module_.globals.push_back({ir::op_constant, {uint32(), id, value}});
        }
        return id;
    }

    Id emit(uint32_t opcode, Id type, Operands operands) {
        const Id id = module_.new_id();
        operands.insert(operands.begin(), {type, id});
        module_.code.push_back({opcode, std::move(operands)});
        return id;
    }

    ir::Module& module_;
    std::map<uint32_t, Id> numbers_;
    Id glsl_ = 0;
    Id grid_ = 0;
};

}  // namespace
}  // namespace metal

void rewrite_arithmetic_for_metal(std::vector<uint32_t>& words) {
    ir::Module module(words);
    metal::Rewriter(module).run();
    words = module.words();
}

}  // namespace grilly::vulkan
