#include "vulkan/float64.h"

namespace grilly::vulkan::ir {
namespace {

// In instructions of the routines, of which an addition has about 110 and an fma 400. This lets a
// sum keep sixteen loads in flight.
constexpr int64_t most_unrolled_size = 2400;
// Where a specialization constant or an expression bounds a loop.
constexpr int64_t guessed_turns = 8;
constexpr uint32_t unroll = 1;
constexpr uint32_t dont_unroll = 2;
constexpr uint32_t op_unsigned_less = 176;
constexpr uint32_t op_signed_less = 177;
constexpr uint32_t op_conditional_branch = 250;

class Roller {
  public:
    Roller(Module& module, Id first_routine) : code_(module.code), first_routine_(first_routine) {
        for (const auto& [opcode, operands] : module.globals) {
            if (opcode == op_constant) {
                constants_[operands[1]] = operands[2];
            }
        }
        for (size_t at = 0; at < code_.size(); ++at) {
            if (code_[at].opcode == op_function) {
                starts_[code_[at].operands[1]] = at;
            }
        }
    }

    void run() {
        for (const auto& [function, start] : starts_) {
            size_of(function);
        }
    }

  private:
    struct Region {
        size_t start;  // a function, or a loop's OpLoopMerge
        int64_t size = 0;
    };

    // The emulation in a function once its calls are inlined and its loops unrolled. A loop's
    // blocks lie between its header and the block where it merges.
    int64_t size_of(Id function) {
        if (const auto known = sizes_.find(function); known != sizes_.end()) {
            return known->second;
        }
        std::vector<Region> open{{starts_.at(function)}};
        for (size_t at = open[0].start; code_[at].opcode != op_function_end; ++at) {
            const auto& [opcode, operands] = code_[at];
            if (opcode == op_loop_merge) {
                open.push_back({at});
            } else if (opcode == op_label && open.size() > 1 &&
                       operands[0] == code_[open.back().start].operands[0]) {
                const int64_t size = settle(open.back());
                open.pop_back();
                open.back().size += size;
            } else if (opcode == op_call) {
                open.back().size += size_of(operands[2]);
            } else if (function >= first_routine_ && opcode > op_bitcast && opcode < op_phi) {
                ++open.back().size;
            }
        }
        return sizes_[function] = open[0].size;
    }

    int64_t settle(const Region& loop) {
        uint32_t& control = code_[loop.start].operands[2];
        const int64_t turns = (control & unroll) != 0 ? count_turns(loop.start) : 1;
        if (turns > 1 && turns * loop.size > most_unrolled_size) {
            control ^= unroll | dont_unroll;
            return loop.size;
        }
        return turns * loop.size;
    }

    // Of a loop such as `for (int at = 0; at < 4; ++at)`.
    [[nodiscard]] int64_t count_turns(size_t start) const {
        size_t at = start;
        while (code_[at].opcode != op_conditional_branch && code_[at].opcode != op_function_end) {
            ++at;
        }
        const auto& [opcode, operands] = code_[at - 1];
        const bool is_bounded = (opcode == op_unsigned_less || opcode == op_signed_less) &&
                                constants_.contains(operands[3]);
        return is_bounded ? constants_.at(operands[3]) : guessed_turns;
    }

    std::vector<Instruction>& code_;
    Id first_routine_;
    std::unordered_map<Id, uint32_t> constants_;
    std::unordered_map<Id, size_t> starts_;
    std::unordered_map<Id, int64_t> sizes_;
};

}  // namespace

void keep_long_loops_rolled(Module& module, Id first_routine) {
    Roller(module, first_routine).run();
}

}  // namespace grilly::vulkan::ir
