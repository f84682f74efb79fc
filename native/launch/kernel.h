// A shader with its compiled variants: one for each device, index width and fused program.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "storage/storage.h"

namespace grilly {

struct Program;

// A member of the shader's parameter block. docs/kernels.md describes the kinds.
struct Field {
    enum class Kind : uint8_t {
        input,
        output,
        in_out,
        fault,
        mirror,
        index,
        divisor,
        int32,
        uint32,
        int64,
        uint64,
        float32,
        float64,
    };

    // The value of a field, or of one item of it.
    struct Argument {
        Kind kind;
        int64_t integer = 0;
        double real = 0;
        const View* view = nullptr;  // null for None
        py::object object;           // the array that has that view, or a fault's exception
    };

    py::object name;  // interned
    Kind kind;
    size_t count;                  // zero unless it is a GLSL array
    std::vector<Argument> preset;  // empty if each launch gives the value
};

// Copies share their variants.
class Kernel {
  public:
    // `build(device, wide, in_block, program)` compiles a variant and returns its Pipeline.
    Kernel(std::string name, std::vector<Field> fields, py::object build)
        : name(std::move(name)), fields(std::move(fields)), build_(std::move(build)) {}

    PipelinePointer variant(Context& context, bool wide, bool in_block,
                            const Program* program) const;
    // For launches whose arguments have been matched already.
    [[nodiscard]] Kernel without_fields() const {
        Kernel bare = *this;
        bare.fields.clear();
        return bare;
    }

    std::string name;
    std::vector<Field> fields;
    // The arithmetic of a whole launch, for a kernel that does much with each byte.
    std::optional<vulkan::Work> work;
    bool has_unknown_cost = false;  // so its launches are timed

  private:
    using Variants = std::unordered_map<std::string, std::weak_ptr<Pipeline>>;

    py::object build_;
    std::shared_ptr<Variants> variants_ = std::make_shared<Variants>();
};

}  // namespace grilly
