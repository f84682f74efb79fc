#include "vulkan/metal.h"

#include <algorithm>
#include <map>
#include <span>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace metal {
namespace {

using Words = std::vector<uint32_t>;

// Numbers from the SPIR-V specification.
enum Opcode : uint8_t {
    import_instructions = 11,
    extended_instruction = 12,
    type_int = 21,
    type_float = 22,
    type_vector = 23,
    type_struct = 30,
    constant = 43,
    function = 54,
    load = 61,
    decorate = 71,
    construct = 80,
    extract = 81,
    unsigned_to_float = 112,
    convert_unsigned = 113,
    convert_signed = 114,
    convert_float = 115,
    bitcast = 124,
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
constexpr size_t bound_word = 3;
constexpr size_t first_instruction = 5;
constexpr uint32_t built_in = 11;
constexpr uint32_t number_of_workgroups = 24;
constexpr uint32_t fused_multiply_add = 50;
constexpr uint32_t opening_of_glsl_name = 0x4C534C47;

void append(Words& words, Opcode opcode, const Words& operands) {
    words.push_back(static_cast<uint32_t>(operands.size() + 1) << 16U | opcode);
    words.insert(words.end(), operands.begin(), operands.end());
}

class Rewriter {
  public:
    explicit Rewriter(const Words& module)
        : declarations_(module.begin(), module.begin() + first_instruction) {
        for (size_t at = first_instruction; at < module.size(); at += module[at] >> 16U) {
            const std::span words(&module[at], module[at] >> 16U);
            const uint32_t opcode = words[0] & 0xFFFFU;
            if (code_.empty() && opcode != function) {
                note(opcode, words);
                declarations_.insert(declarations_.end(), words.begin(), words.end());
            } else if (!rewrite(opcode, words)) {
                code_.insert(code_.end(), words.begin(), words.end());
            }
        }
    }

    [[nodiscard]] Words result() const {
        Words module = declarations_;
        module.insert(module.end(), code_.begin(), code_.end());
        return module;
    }

  private:
    void note(uint32_t opcode, std::span<const uint32_t> words) {
        if (opcode >= type_int && opcode <= type_struct) {
            Words& type = types_[words[1]] = {opcode};
            type.insert(type.end(), words.begin() + 2, words.end());
        } else if (opcode == import_instructions && words[2] == opening_of_glsl_name) {
            glsl_ = words[1];
        } else if (opcode == decorate && words[2] == built_in && words[3] == number_of_workgroups) {
            grid_ = words[1];
        }
    }

    bool rewrite(uint32_t opcode, std::span<const uint32_t> words) {
        if (opcode == multiply_unsigned_extended || opcode == multiply_signed_extended) {
            multiply_in_64_bits(opcode == multiply_signed_extended, words);
            return true;
        }
        const bool is_product = opcode == multiply || opcode == vector_times_scalar;
        // Cooperative matrices, which have no fma, are not among the noted types.
        if (!(is_product || opcode == add || opcode == subtract) || !types_.contains(words[1])) {
            return false;
        }
        const uint32_t type = words[1];
        const uint32_t left = words[3];
        const uint32_t right = opcode == vector_times_scalar ? spread(type, words[4]) : words[4];
        Words operands{type, words[2], glsl_, fused_multiply_add};
        if (is_product) {
            operands.insert(operands.end(), {left, right, from_float32(type, negative_zero())});
        } else {
            const uint32_t one = emit(unsigned_to_float, float32(), {grid_depth()});
            const uint32_t sign = opcode == add ? one : emit(negate, float32(), {one});
            operands.insert(operands.end(), {right, from_float32(type, sign), left});
        }
        append(code_, extended_instruction, operands);
        return true;
    }

    void multiply_in_64_bits(bool is_signed, std::span<const uint32_t> words) {
        const uint32_t narrow = types_.at(words[1])[1];
        const uint32_t wide = shaped_like(narrow, type_of({type_int, 64, 0}));
        const Opcode convert = is_signed ? convert_signed : convert_unsigned;
        const uint32_t left = emit(convert, wide, {words[3]});
        const uint32_t right = emit(convert, wide, {words[4]});
        const uint32_t product = emit(multiply_integers, wide, {left, right});
        const uint32_t shift = spread(shaped_like(narrow, uint32()), number(32));
        const uint32_t low = emit(convert, narrow, {product});
        const uint32_t high = emit(convert, narrow, {emit(shift_right, wide, {product, shift})});
        append(code_, construct, {words[1], words[2], low, high});
    }

    uint32_t grid_depth() {
        if (grid_ == 0) {
            throw Error("arithmetic for Metal needs a shader that uses gl_NumWorkGroups");
        }
        const uint32_t grid = emit(load, type_of({type_vector, uint32(), 3}), {grid_});
        return emit(extract, uint32(), {grid, 2});
    }

    uint32_t negative_zero() {
        return emit(bitcast, float32(), {emit(shift_left, uint32(), {grid_depth(), number(31)})});
    }

    uint32_t from_float32(uint32_t type, uint32_t value) {
        const uint32_t scalar = is_vector(type) ? types_.at(type)[1] : type;
        return spread(type, scalar == float32() ? value : emit(convert_float, scalar, {value}));
    }

    uint32_t spread(uint32_t type, uint32_t scalar) {
        return is_vector(type) ? emit(construct, type, Words(types_.at(type)[2], scalar)) : scalar;
    }

    uint32_t shaped_like(uint32_t model, uint32_t scalar) {
        return is_vector(model) ? type_of({type_vector, scalar, types_.at(model)[2]}) : scalar;
    }

    [[nodiscard]] bool is_vector(uint32_t type) const { return types_.at(type)[0] == type_vector; }
    uint32_t uint32() { return type_of({type_int, 32, 0}); }
    uint32_t float32() { return type_of({type_float, 32}); }
    uint32_t new_id() { return declarations_[bound_word]++; }

    uint32_t type_of(Words description) {
        const auto found = std::ranges::find_if(
            types_, [&](const auto& entry) { return entry.second == description; });
        if (found != types_.end()) {
            return found->first;
        }
        const uint32_t id = new_id();
        types_[id] = description;
        const auto opcode = static_cast<Opcode>(description[0]);
        description[0] = id;
        append(declarations_, opcode, description);
        return id;
    }

    uint32_t number(uint32_t value) {
        uint32_t& id = numbers_[value];
        if (id == 0) {
            const uint32_t type = uint32();
            id = new_id();
            append(declarations_, constant, {type, id, value});
        }
        return id;
    }

    uint32_t emit(Opcode opcode, uint32_t type, Words operands) {
        const uint32_t id = new_id();
        operands.insert(operands.begin(), {type, id});
        append(code_, opcode, operands);
        return id;
    }

    Words declarations_;  // from the header on
    Words code_;
    std::map<uint32_t, Words> types_;  // the opcode and the operands of each id
    std::map<uint32_t, uint32_t> numbers_;
    uint32_t glsl_ = 0;
    uint32_t grid_ = 0;
};

}  // namespace
}  // namespace metal

void rewrite_arithmetic_for_metal(std::vector<uint32_t>& words) {
    words = metal::Rewriter(words).result();
}

}  // namespace grilly::vulkan
