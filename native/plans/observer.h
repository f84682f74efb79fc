// Tells a Python object of each step: see grilly.observe.
#pragma once

#include <optional>
#include <set>

#include "plans/listener.h"
#include "storage/other_threads.h"

namespace grilly {

// An observer that was there before hears of the same steps, and of those that this one takes.
class Observer final : public Listener {
  public:
    // With None for a receiver, nobody hears of the steps.
    Observer(py::object receiver, const py::iterable& whole);

    void start();
    void stop();

    [[nodiscard]] bool looks_inside(const std::string& primitive) const override;
    void mapped(const Loop& loop, std::span<const Operand> operands, const View& result) override;
    void storing(const View& target, const Loop* loop, std::span<const Operand> operands) override;
    void launching(const KernelCall& call) override;
    void calling(const PrimitiveCall& call) override;
    void called(const PrimitiveCall& call, py::handle result) override;
    void reading(const View& view, bool exposed) override;

  private:
    void tell_computed(py::handle name, const py::tuple& arguments, py::handle result);
    void tell_writing(py::handle name, const py::tuple& arguments, const py::tuple& targets);

    py::object receiver_;
    std::set<std::string> whole_;  // primitives whose composed form it need not hear
    Observer* outer_ = nullptr;
    std::optional<Scope> scope_;
    std::optional<OtherThreads> others_;
};

// Whether an observer hears of this thread's steps.
bool is_observed();

// The fields of a grilly.Location.
py::tuple locate(py::handle array);

}  // namespace grilly
