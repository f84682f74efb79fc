// The steps that a Python function took for one key, kept so that later calls skip the function.
//
// Each storage is a numbered *slot*. Steps name their arrays as places in slots, so a plan holds no
// memory, and each step still decides where it runs and what it fuses with.
#pragma once

#include <variant>

#include "graph/expression.h"
#include "storage/array_object.h"

namespace grilly {

// A view without its storage.
struct Place {
    static constexpr size_t no_slot = SIZE_MAX;

    size_t slot = no_slot;
    DType dtype;
    Layout layout;
};

// A Python value with arrays in it.
struct Pattern {
    enum class Kind : uint8_t { constant, argument, view, container };

    Kind kind = Kind::constant;
    py::object object;  // the constant, or the container's type
    size_t argument = 0;
    Place place;
    bool writable = true;
    bool scalar = false;
    std::vector<Pattern> items;
};

struct Plan {
    // The steps that make storages fill the slots from `first_result` on.
    struct Allocate {
        Context* context;
        int64_t size_bytes;
        std::vector<std::byte> host_data;
    };
    struct Map {
        Context* context;
        const Loop* loop;
        Dims shape;
    };
    struct Store {
        const Loop* loop;
    };
    struct Define {
        Form form;
    };
    struct Launch {
        Kernel kernel;
        KernelCall call;
    };
    struct Evaluate {};
    struct Call {
        py::object primitive;
        Pattern arguments;
    };
    struct Step {
        std::variant<Allocate, Map, Store, Define, Launch, Evaluate, Call> action;
        Vector<Operand> operands;   // without their storages
        std::vector<size_t> slots;  // one for each operand
        size_t first_result = 0;
        std::vector<size_t> last_uses;
    };
    struct Input {
        size_t slot;
        size_t argument;
        int64_t first_byte;  // of that argument, when the plan was made
    };
    // An array that Python keeps between calls, such as a table of roots of unity.
    struct Constant {
        size_t slot;
        std::weak_ptr<Storage> storage;
    };

    // Whether Python has dropped one of its constants.
    [[nodiscard]] bool is_stale() const;
    [[nodiscard]] py::object run(std::span<ArrayObject* const> arguments) const;

    size_t slot_count = 0;
    std::vector<Input> inputs;
    std::vector<Constant> constants;
    std::vector<Step> steps;
    Pattern result;
};

// A tuple, a named tuple or a list of this type.
py::object make_container(py::handle type, py::tuple items);

}  // namespace grilly
