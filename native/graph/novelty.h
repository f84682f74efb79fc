// Keeps a program whose expressions never repeat, such as a genetic search, from compiling a kernel
// for each. Once many kernels have been used only once, a new structure is compiled only when it
// comes a second time. Until then it runs a step at a time, from kernels that are at hand.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <utility>

namespace grilly {

class Novelty {
  public:
    // `structure` is a program's hash. A search keeps to a few sizes, so it is noticed after
    // `allowance` kernels, and any other program after ten times as many.
    bool admits(uint64_t structure, int64_t size, int64_t allowance) {
        const auto [entry, is_new] = states_.try_emplace(structure, State::refused);
        if (!is_new) {
            note_return(structure, std::exchange(entry->second, State::proven));
            return true;
        }
        const bool has_room = std::ssize(on_trial_) < 10 * allowance &&
                              std::ranges::count(on_trial_, size, &Trial::size) < allowance;
        if (has_room) {
            entry->second = State::on_trial;
            on_trial_.push_back({.structure = structure, .size = size});
        } else if (states_.size() > most_remembered) {
            std::erase_if(states_, [](const auto& one) { return one.second == State::refused; });
        }
        return has_room;
    }

  private:
    enum class State : uint8_t { refused, on_trial, proven };
    struct Trial {
        uint64_t structure;
        int64_t size;
    };
    static constexpr size_t most_remembered = size_t{1} << 16;

    void note_return(uint64_t structure, State before) {
        if (before == State::on_trial) {
            std::erase_if(on_trial_,
                          [&](const Trial& trial) { return trial.structure == structure; });
        } else if (before == State::refused && !on_trial_.empty()) {
            on_trial_.pop_front();
        }
    }

    std::unordered_map<uint64_t, State> states_;
    std::deque<Trial> on_trial_;  // compiled, and not seen again
};

}  // namespace grilly
