// Makes a plan by listening to one call.
#pragma once

#include <map>

#include "plans/call_key.h"
#include "plans/listener.h"
#include "plans/plan.h"

namespace grilly {

class Planner final : public Listener {
  public:
    explicit Planner(const CallKey& key);

    // Null if the call did something that its steps would not repeat.
    std::shared_ptr<const Plan> finish(py::handle result);

    [[nodiscard]] bool looks_inside(const std::string& /*primitive*/) const override {
        return false;
    }
    void mapped(const Loop& loop, std::span<const Operand> operands, const View& result) override;
    void storing(const View& target, const Loop* loop, std::span<const Operand> operands) override;
    void defining(const View& result, const Form& form, std::span<const Operand> operands) override;
    void launching(const KernelCall& call) override;
    void called(const PrimitiveCall& call, py::handle result) override;
    void allocated(const View& view, bool holds_host_data) override;
    void evaluating(std::span<const View> views) override;
    void reading(const View& /*view*/, bool /*exposed*/) override { escaped(); }
    void escaped() override { is_spoiled_ = true; }

  private:
    struct Known {
        std::weak_ptr<Storage> storage;  // tells a new storage at the same address
        size_t slot;
        Span reach;  // a later call's storage may have no other bytes
        bool is_constant = false;
    };

    Known& add_slot(const StoragePointer& storage);
    size_t use(const View& view, bool is_written = false);
    void add_operand(Plan::Step& step, Operand operand, bool is_written = false);
    void add_step(Plan::Step step);
    Pattern describe(py::handle value, bool is_result);

    const CallKey& key_;
    const uint64_t first_serial_ = Storage::count_made();
    Plan plan_;
    std::map<const Storage*, Known> known_;
    std::vector<size_t> last_steps_;  // for each slot
    bool is_spoiled_ = false;
};

}  // namespace grilly
