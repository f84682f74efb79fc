#include <array>
#include <map>
#include <set>

#include "vulkan/error.h"
#include "vulkan/float64.h"

namespace grilly::vulkan::ir {
namespace {

using Names = std::map<uint32_t, std::string>;

// The routine for each opcode. A conversion's name ends in the type that it gives.
const Names& core_routines() {
    // clang-format off
    static const Names names{
        {84, "transpose"}, {109, "to_"}, {110, "to_"}, {111, "to_"}, {112, "to_"}, {115, "to_"},
        {127, "negate"}, {129, "add"}, {131, "subtract"}, {133, "multiply"}, {136, "divide"},
        {141, "mod"}, {142, "multiply"}, {143, "multiply"}, {144, "product"}, {145, "product"},
        {146, "product"}, {147, "outer_product"}, {148, "dot"}, {156, "isnan"}, {157, "isinf"},
        {180, "equal"}, {183, "not_equal"}, {184, "less"}, {186, "greater"}, {188, "less_equal"},
        {190, "greater_equal"}, {337, "shuffle"}, {338, "broadcast_first"}, {345, "shuffle"},
        {346, "shuffle_xor"}, {347, "shuffle_up"}, {348, "shuffle_down"}};
    // clang-format on
    return names;
}

const Names& subgroup_folds() {
    static const Names names{{350, "add"}, {352, "multiply"}, {355, "min"}, {358, "max"}};
    return names;
}

// By the numbers of GLSL.std.450.
const Names& extended_routines() {
    // clang-format off
    static const Names names{
        {1, "round"}, {2, "round"}, {3, "trunc"}, {4, "abs"}, {6, "sign"}, {8, "floor"},
        {9, "ceil"}, {10, "fract"}, {31, "sqrt"}, {32, "inversesqrt"}, {33, "determinant"},
        {34, "inverse"}, {37, "min"}, {40, "max"}, {43, "clamp"}, {46, "mix"}, {48, "step"},
        {49, "smoothstep"}, {50, "fma"}, {53, "ldexp"}, {66, "length"}, {67, "distance"},
        {68, "cross"}, {69, "normalize"}, {70, "faceforward"}, {71, "reflect"}, {72, "refract"},
        {79, "min"}, {80, "max"}, {81, "clamp"}};
    // clang-format on
    return names;
}

constexpr uint32_t extended_modf = 35;
constexpr uint32_t extended_modf_struct = 36;
constexpr uint32_t extended_frexp_struct = 52;
constexpr uint32_t extended_pack_double = 59;
constexpr uint32_t extended_unpack_double = 65;
constexpr uint32_t no_contraction = 42;

bool only_moves_values(uint32_t opcode) {
    return opcode == op_undefined || (opcode >= op_function && opcode <= op_load) ||
           (opcode >= op_vector_extract && opcode <= op_copy) || opcode == op_bitcast ||
           opcode == op_select || opcode == op_phi;
}

class Rewriter {
  public:
    Rewriter(Module& module, const Library& routines)
        : module_(module), routines_(routines), linker_(routines, module) {}

    void run() {
        // Linking appends to the code, so the routines are rewritten in their turn.
        for (size_t at = 0; at < module_.code.size(); ++at) {  // NOLINT(modernize-loop-convert)
            Instruction instruction = std::move(module_.code[at]);
            if (computes_with_doubles(instruction)) {
                rewrite(instruction);
                // The last step takes over the id, and nothing else knows that step's own.
                output_.back().operands[1] = instruction.operands[1];
                rewritten_.insert(instruction.operands[1]);
            } else {
                output_.push_back(std::move(instruction));
            }
        }
        module_.code = std::move(output_);
        std::erase_if(module_.head, [&](const Instruction& it) {
            return it.opcode == op_decorate && it.operands[1] == no_contraction &&
                   rewritten_.contains(it.operands[0]);
        });
    }

  private:
    [[nodiscard]] bool is_double(Id type) const {
        return module_.type_name(type).starts_with("f64");
    }

    // Where the arguments start, after a function's number, or a scope and a kind of fold.
    static size_t first_argument(const Instruction& instruction) {
        if (instruction.opcode == op_extended || subgroup_folds().contains(instruction.opcode)) {
            return 4;
        }
        return instruction.is_subgroup_operation() ? 3 : 2;
    }

    [[nodiscard]] bool computes_with_doubles(const Instruction& instruction) const {
        const auto& [opcode, operands] = instruction;
        if (opcode == op_atomic_store) {
            return is_double(module_.type_of(operands[3]));
        }
        if (only_moves_values(opcode) || !module_.defines_value(instruction)) {
            return false;
        }
        const size_t first = first_argument(instruction);
        return is_double(operands[0]) ||
               (first < operands.size() && is_double(module_.type_of(operands[first])));
    }

    static std::string routine_for(const Instruction& instruction) {
        const auto& [opcode, operands] = instruction;
        static const std::array<std::string, 3> kinds{"reduce_", "inclusive_", "exclusive_"};
        if (subgroup_folds().contains(opcode) && operands[3] < kinds.size()) {
            return kinds.at(operands[3]) + subgroup_folds().at(opcode);
        }
        const bool is_extended = opcode == op_extended;
        const Names& names = is_extended ? extended_routines() : core_routines();
        const uint32_t number = is_extended ? operands[3] : opcode;
        if (!names.contains(number)) {
            throw Error((is_extended ? "GLSL.std.450 instruction " : "SPIR-V opcode ") +
                        std::to_string(number) + " is not emulated for double");
        }
        return names.at(number);
    }

    void rewrite(const Instruction& instruction) {
        const Id type = instruction.operands[0];
        const auto rest = std::span(instruction.operands).subspan(first_argument(instruction));
        const std::vector<Id> arguments(rest.begin(), rest.end());
        const auto pair = [&](const char* first, const char* second) {
            const std::vector<Id> members = module_.type(type).operands;
            emit(op_construct, type,
                 {apply(first, members[1], arguments), apply(second, members[2], arguments)});
        };
        switch (instruction.opcode == op_extended ? instruction.operands[3] : 0) {
            case extended_pack_double:
            case extended_unpack_double:
                emit(op_bitcast, type, arguments);
                break;
            case extended_modf: {
                const Id whole = apply("trunc", type, {arguments[0]});
                output_.push_back({op_store, {arguments[1], whole}});
                apply("modf_fraction", type, {arguments[0]});
                break;
            }
            case extended_modf_struct:
                pair("modf_fraction", "trunc");
                break;
            case extended_frexp_struct:
                pair("frexp_significand", "frexp_exponent");
                break;
            default:
                apply(routine_for(instruction), type, arguments);
        }
    }

    // Calls the overload for these arguments. Without one, a vector or a matrix is computed by
    // components or columns, and an argument that is a scalar serves them all.
    Id apply(const std::string& routine, Id type, std::vector<Id> arguments) {
        std::string signature = routine + (routine == "to_" ? module_.type_name(type) : "") + "(";
        for (const Id argument : arguments) {
            signature += module_.type_name(module_.type_of(argument)) + ",";
        }
        signature += ")";
        if (const Id function = routines_.find("soft_" + signature); function != 0) {
            arguments.insert(arguments.begin(), linker_.link(function));
            return emit(op_call, type, std::move(arguments));
        }
        if (!has_components(type)) {
            throw Error(signature + " is not emulated");
        }
        const std::vector<uint32_t> whole = module_.type(type).operands;
        std::vector<Id> results;
        for (uint32_t index = 0; index < whole[2]; ++index) {
            std::vector<Id> parts = arguments;
            for (Id& part : parts) {
                if (const Id own = module_.type_of(part); has_components(own)) {
                    part = emit(op_extract, module_.type(own).operands[1], {part, index});
                }
            }
            results.push_back(apply(routine, whole[1], std::move(parts)));
        }
        return emit(op_construct, type, std::move(results));
    }

    [[nodiscard]] bool has_components(Id type) const {
        const uint32_t opcode = module_.type(type).opcode;
        return opcode == op_type_vector || opcode == op_type_matrix;
    }

    Id emit(uint32_t opcode, Id type, std::vector<uint32_t> operands) {
        const Id result = module_.new_id();
        operands.insert(operands.begin(), {type, result});
        output_.push_back({opcode, std::move(operands)});
        module_.note(output_.back());
        return result;
    }

    Module& module_;
    const Library& routines_;
    Linker linker_;
    std::vector<Instruction> output_;
    std::set<Id> rewritten_;
};

}  // namespace

void call_float64_routines(Module& module, const Library& routines) {
    Rewriter(module, routines).run();
}

}  // namespace grilly::vulkan::ir
