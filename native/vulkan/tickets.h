// A stream gives a launch one ticket, before it knows into how many pieces that will be cut. The
// timeline counts each piece. This turns the one number into the other.
#pragma once

#include <cstdint>
#include <deque>

namespace grilly::vulkan {

class Tickets {
  public:
    // Pieces so far that were not the last of their launch.
    [[nodiscard]] uint64_t extra() const { return extra_; }

    // Notes one more, of the launch with this ticket. `finished` is the timeline's.
    void add_piece(uint64_t ticket, uint64_t finished) {
        while (!cuts_.empty() && cuts_.front().ticket + cuts_.front().extra <= finished) {
            earlier_extra_ = cuts_.front().extra;
            cuts_.pop_front();
        }
        if (cuts_.empty() || cuts_.back().ticket != ticket) {
            cuts_.push_back({.ticket = ticket});
        }
        cuts_.back().extra = ++extra_;
    }

    // For a command from before a finished launch, the answer may be any other finished ticket.
    [[nodiscard]] uint64_t on_timeline(uint64_t ticket) const {
        for (auto cut = cuts_.rbegin(); cut != cuts_.rend(); ++cut) {
            if (cut->ticket <= ticket) {
                return ticket + cut->extra;
            }
        }
        return ticket + earlier_extra_;
    }

  private:
    struct Cut {
        uint64_t ticket = 0;
        uint64_t extra = 0;  // up to and including this launch
    };

    std::deque<Cut> cuts_;
    uint64_t earlier_extra_ = 0;
    uint64_t extra_ = 0;
};

}  // namespace grilly::vulkan
