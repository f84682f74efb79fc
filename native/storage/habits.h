// What the program has lately been doing with its devices, which placement takes for what it will
// do.
#pragma once

#include <algorithm>
#include <cstdint>

namespace grilly {

class Habits {
  public:
    // Small work may wait for small operands only out of an allowance. That is earned by showing
    // that the program waits anyway, or that a loop has moved to the host.
    void note_large_launch() { reads_ = spare_waits_ = 0; }
    void note_waiting_read() {
        if (++reads_ > occasional_reads) {
            spare_waits_ = std::min(spare_waits_ + 2, most_spare_waits);
        }
    }
    void note_moved_loop() { spare_waits_ = most_spare_waits; }
    bool spend_waits(int64_t count) {
        const bool has_enough = count <= spare_waits_;
        spare_waits_ -= has_enough ? count : 0;
        return has_enough;
    }

    // A shape that depends on data, as that of `x[mask]`, costs a wait on a device. Each earns the
    // host as many steps, and work uses them up. The host is the quicker while some are left.
    void note_data_dependent_shape() {
        credit_steps_ = std::min(credit_steps_ + steps_per_wait, 2 * convincing_steps);
        is_bound_by_waits_ = is_bound_by_waits_ || credit_steps_ >= convincing_steps;
    }
    void note_steps(int64_t count) {
        credit_steps_ -= std::min(count, credit_steps_);
        is_bound_by_waits_ = is_bound_by_waits_ && credit_steps_ > 0;
    }
    [[nodiscard]] bool is_bound_by_waits() const { return is_bound_by_waits_; }

  private:
    static constexpr int64_t occasional_reads = 4;
    static constexpr int64_t most_spare_waits = 8;
    // NumPy's additions in the time of a wait and the launches around it, some 50 microseconds.
    static constexpr int64_t steps_per_wait = int64_t{1} << 16;
    static constexpr int64_t convincing_steps = 8 * steps_per_wait;

    int64_t reads_ = 0;
    int64_t spare_waits_ = 0;
    int64_t credit_steps_ = 0;
    bool is_bound_by_waits_ = false;
};

}  // namespace grilly
