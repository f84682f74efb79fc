// Copies functions from one SPIR-V module into another.
#pragma once

#include <map>

#include "vulkan/module.h"

namespace grilly::vulkan::ir {

// Functions that use no global variable and no `switch`.
class Library {
  public:
    explicit Library(std::span<const uint32_t> words);

    // The function with a signature such as "name(f64,i32,)", or zero.
    [[nodiscard]] Id find(const std::string& signature) const;

  private:
    friend class Linker;

    Module module_;
    std::map<std::string, Id> signatures_;
    std::unordered_map<Id, size_t> globals_;    // where each stands in its section
    std::unordered_map<Id, size_t> functions_;  // likewise
};

// What it copies brings its own types, so the target's must be merged afterwards.
class Linker {
  public:
    Linker(const Library& library, Module& target);

    // The id in the target. On first use its definition is appended there, with all that it needs.
    Id link(Id id);

  private:
    Instruction translated(Instruction instruction);

    const Library& library_;
    Module& target_;
    std::unordered_map<Id, Id> ids_;
};

}  // namespace grilly::vulkan::ir
