// Hears of each step that this thread's Python code asks for. Steps within a step stay unheard.
//
// Views are no steps: a listener tells from an operand's storage and layout what it is a view of.
#pragma once

#include <span>

#include "graph/expression.h"

namespace grilly {

// One call of a primitive. `written` are those of its arrays that it changes.
struct PrimitiveCall {
    py::handle primitive;
    py::tuple arguments;
    py::tuple written;
};

class Listener {
  public:
    // Makes a listener the current one for a block. Null mutes the block.
    class Scope {
      public:
        explicit Scope(Listener* listener) : outer_(std::exchange(current_, listener)) {}
        ~Scope() { current_ = outer_; }
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

      private:
        Listener* outer_;
    };

    static Listener* current() { return current_; }

    Listener() = default;
    virtual ~Listener() = default;
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    // Whether a primitive that has a composed form should take that, so that its steps are heard.
    [[nodiscard]] virtual bool looks_inside(const std::string& primitive) const = 0;

    // The operands have the shape of the result or the target. A plain assignment has no loop.
    virtual void mapped(const Loop& loop, std::span<const Operand> operands,
                        const View& result) = 0;
    virtual void storing(const View& target, const Loop* loop,
                         std::span<const Operand> operands) = 0;
    virtual void launching(const KernelCall& call) = 0;
    // Only a primitive's device form does this, and an observer hears of the primitive instead.
    virtual void defining(const View& /*result*/, const Form& /*form*/,
                          std::span<const Operand> /*operands*/) {}
    virtual void calling(const PrimitiveCall& /*call*/) {}
    virtual void called(const PrimitiveCall& call, py::handle result) = 0;
    virtual void allocated(const View& /*view*/, bool /*holds_host_data*/) {}
    virtual void evaluating(std::span<const View> /*views*/) {}
    // Python is about to read these elements on the host, and may write them if `exposed`.
    virtual void reading(const View& view, bool exposed) = 0;
    // Python did something that no step repeats, or asked for more than a call's key says.
    virtual void escaped() {}

  private:
    static inline thread_local Listener* current_ = nullptr;
};

inline void note_escape() {
    if (Listener* listener = Listener::current()) {
        listener->escaped();
    }
}

}  // namespace grilly
