#include "array/kernel.h"

#include "array/program.h"

namespace grilly {

const Pipeline& Kernel::variant(Context& context, bool wide, bool in_block,
                                const Program* program) {
    const auto identity = reinterpret_cast<uintptr_t>(&context);
    std::string key(reinterpret_cast<const char*>(&identity), sizeof(identity));
    key.push_back(wide ? 'w' : 'n');
    if (program != nullptr) {
        key.reserve(128);
        program->append_key(key);
    }
    if (const auto known = variants_.find(key); known != variants_.end()) {
        return known->second;
    }
    const py::object description =
        program != nullptr ? py::object(program->describe()) : py::none();
    const auto pipeline = build_(context.device, wide, in_block, description).cast<Pipeline>();
    return variants_.emplace(std::move(key), pipeline).first->second;
}

}  // namespace grilly
