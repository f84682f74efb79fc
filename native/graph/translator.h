// Writes the program for a survey that has no blockers. Equal subexpressions become one value.
#pragma once

#include "graph/program.h"
#include "graph/survey.h"

namespace grilly {

class Translator {
  public:
    Translator(const Survey& survey, Program& program);

    Program::ValueId value_of(const Survey::Link& link);
    Program::ValueId value_at(int32_t site);
    // The program's number for one of the survey's indices.
    IndexId index_of(IndexId place);
    // For a layout of the source's shape.
    IndexId index_of(const Layout& layout);

  private:
    using Value = Program::Value;
    using ValueId = Program::ValueId;

    static constexpr uint32_t unknown = UINT32_MAX;

    ValueId translate(const Survey::Site& site, const Expression& expression);
    ValueId translate_gather(const Survey::Site& site, const Gather& gather);
    ValueId load(const View& view, IndexId place);
    ValueId add_scalar(DType dtype, const Scalar& scalar);
    ValueId add(Value value, std::span<const ValueId> arguments = {});
    ValueId find_or_add(const Value& value, std::span<const ValueId> arguments);
    [[nodiscard]] bool are_equal(ValueId left, ValueId right) const;
    size_t variable_of(size_t own);
    IndexId intern(Index index);

    const Survey& survey_;
    Program& program_;
    Vector<uint32_t> site_values_;
    Dims variables_;  // the program's number for each of the survey's, or -1
    // The values whose first argument that is no scalar is the same form a list, newest first.
    struct Users {
        ValueId latest = unknown;
        ValueId previous_sibling = unknown;
    };
    Vector<Users> users_;
    Vector<ValueId> load_values_;
    Vector<const Gather*> gathers_;  // for each check
};

}  // namespace grilly
