#include "graph/translator.h"

#include <cstring>

#include "launch/recording.h"

namespace grilly {

Translator::Translator(const Survey& survey, Program& program)
    : survey_(survey),
      program_(program),
      site_values_(survey.sites.size(), unknown),
      variables_(survey.space.variables.size(), -1) {
    for (const int64_t axis : survey.axes) {
        variables_[axis] = std::ssize(program.variables);
        program.variables.push_back(survey.space.variables[axis]);
    }
    if (program.variables.empty()) {
        program.variables.push_back({.extent = 1});
    }
    program.ndim = program.variables.size();
    const size_t most_values = survey.links.size() + survey.sites.size();
    program.values.reserve(most_values);
    program.arguments.reserve(most_values);
    users_.reserve(most_values);
}

size_t Translator::variable_of(size_t own) {
    if (variables_[own] < 0) {
        Variable variable = survey_.space.variables[own];
        if (variable.kind != Variable::Kind::picked) {
            variable.source = index_of(variable.source);
        }
        variables_[own] = std::ssize(program_.variables);
        program_.variables.push_back(variable);
    }
    return variables_[own];
}

IndexId Translator::intern(Index index) {
    Vector<Index>& indices = program_.indices;
    const auto found = std::ranges::find(indices, index);
    const auto id = static_cast<IndexId>(found - indices.begin());
    if (found == indices.end()) {
        indices.push_back(std::move(index));
    }
    return id;
}

IndexId Translator::index_of(IndexId place) {
    const Index& own = survey_.space[place];
    Index index{.constant = own.constant};
    for (size_t variable = 0; variable < own.steps.size(); ++variable) {
        if (own.steps[variable] != 0) {
            index.add_step(variable_of(variable), own.steps[variable]);
        }
    }
    return intern(std::move(index));
}

IndexId Translator::index_of(const Layout& layout) {
    Index index{.constant = layout.offset};
    for (size_t axis = 0, variable = 0; axis < layout.shape.size(); ++axis) {
        if (layout.shape[axis] > 1) {
            index.add_step(variable_of(variable++), layout.strides[axis]);
        }
    }
    return intern(std::move(index));
}

Program::ValueId Translator::add(Value value, std::span<const ValueId> arguments) {
    value.first_argument = static_cast<uint32_t>(program_.arguments.size());
    value.argument_count = static_cast<uint8_t>(arguments.size());
    program_.arguments.insert(program_.arguments.end(), arguments.begin(), arguments.end());
    program_.cost += value.loop != nullptr ? value.loop->shader_cost : 0;
    program_.values.push_back(value);
    users_.emplace_back();
    return static_cast<ValueId>(program_.values.size() - 1);
}

// Equal scalars stay apart, or the kernel would depend on their values.
Program::ValueId Translator::add_scalar(DType dtype, const Scalar& scalar) {
    program_.scalars.push_back(scalar);
    return add({.kind = Value::Kind::scalar,
                .dtype = dtype,
                .detail = static_cast<uint32_t>(program_.scalars.size() - 1)});
}

bool Translator::are_equal(ValueId left, ValueId right) const {
    const Value& first = program_.values[left];
    const Value& second = program_.values[right];
    return left == right ||
           (first.kind == Value::Kind::scalar && second.kind == Value::Kind::scalar &&
            first.dtype == second.dtype &&
            program_.scalars[first.detail].bytes == program_.scalars[second.detail].bytes);
}

Program::ValueId Translator::find_or_add(const Value& value, std::span<const ValueId> arguments) {
    const auto used = std::ranges::find_if(arguments, [&](ValueId argument) {
        return program_.values[argument].kind != Value::Kind::scalar;
    });
    if (used == arguments.end()) {
        return add(value, arguments);
    }
    for (ValueId id = users_[*used].latest; id != unknown; id = users_[id].previous_sibling) {
        const Value& known = program_.values[id];
        if (known.kind == value.kind && known.loop == value.loop &&
            std::ranges::equal(
                program_.arguments_of(known), arguments,
                [&](ValueId left, ValueId right) { return are_equal(left, right); })) {
            return id;
        }
    }
    const ValueId id = add(value, arguments);
    users_[id].previous_sibling = std::exchange(users_[*used].latest, id);
    return id;
}

Program::ValueId Translator::load(const View& view, IndexId place) {
    const Index& own = survey_.space[place];
    Storage& storage = *view.storage;
    // A lone element that is only on the host travels as an argument, without an upload.
    if (!storage.device_valid && !storage.verdict && own.has_steps_of({}) &&
        !varies_between_replays(storage)) {
        Scalar scalar;
        const int64_t item_bytes = view.dtype.item_bytes();
        std::memcpy(scalar.bytes.data(), storage.host_side() + (own.constant * item_bytes),
                    item_bytes);
        return add_scalar(view.dtype, scalar);
    }
    const IndexId index = index_of(place);
    const auto same = std::ranges::find_if(program_.loads, [&](const Program::Load& known) {
        return known.storage == view.storage && known.dtype == view.dtype && known.index == index;
    });
    const auto which = static_cast<uint32_t>(same - program_.loads.begin());
    if (same == program_.loads.end()) {
        program_.loads.push_back({.storage = view.storage, .dtype = view.dtype, .index = index});
        load_values_.push_back(
            add({.kind = Value::Kind::load, .dtype = view.dtype, .detail = which}));
    }
    return load_values_[which];
}

Program::ValueId Translator::value_of(const Survey::Link& link) {
    const Operand& operand = *link.operand;
    if (link.site != Survey::none) {
        return value_at(link.site);
    }
    if (operand.kind == Operand::Kind::scalar) {
        return add_scalar(operand.view.dtype, operand.scalar);
    }
    if (operand.kind == Operand::Kind::array) {
        return load(operand.view, link.place);
    }
    return add({.kind = Value::Kind::position,
                .dtype = operand.view.dtype,
                .detail = index_of(link.place)});
}

Program::ValueId Translator::value_at(int32_t site) {
    if (site_values_[site] == unknown) {
        const Survey::Site& found = survey_.sites[site];
        site_values_[site] = translate(found, *survey_.visits[found.visit].storage->pending);
    }
    return site_values_[site];
}

Program::ValueId Translator::translate(const Survey::Site& site, const Expression& expression) {
    const DType dtype = expression.dtype;
    if (const Gather* gather = expression.as<Gather>()) {
        return translate_gather(site, *gather);
    }
    if (expression.as<Product>() != nullptr) {
        return add({.kind = Value::Kind::product, .dtype = dtype});
    }
    std::array<ValueId, 8> arguments{};
    const auto count = static_cast<size_t>(site.links.size());
    for (size_t at = 0; at < count; ++at) {
        arguments[at] = value_of(survey_.links[site.links.begin + at]);
    }
    if (const Map* map = expression.as<Map>()) {
        if (map->loop->is_copy && program_.values[arguments[0]].dtype == dtype) {
            return arguments[0];
        }
        return find_or_add({.kind = Value::Kind::step, .dtype = dtype, .loop = map->loop},
                           std::span(arguments).first(count));
    }
    if (const Fold* fold = expression.as<Fold>()) {
        return find_or_add({.kind = Value::Kind::total, .dtype = dtype, .loop = fold->combine},
                           std::array{arguments[0], add_scalar(dtype, fold->identity)});
    }
    // An extension, or a patch with one test for each axis that is in doubt.
    ValueId chosen = arguments[0];
    for (int64_t at = site.details.begin; at < site.details.end; ++at) {
        const Survey::Detail& test = survey_.details[at];
        const ValueId guard = add({.kind = Value::Kind::guard,
                                   .dtype = DType::of_type(NPY_BOOL),
                                   .detail = index_of(test.id),
                                   .bound = test.extent});
        chosen = add({.kind = Value::Kind::choice, .dtype = dtype},
                     std::array{guard, chosen, arguments[1]});
    }
    return chosen;
}

Program::ValueId Translator::translate_gather(const Survey::Site& site, const Gather& gather) {
    const auto check =
        static_cast<uint32_t>(std::ranges::find(gathers_, &gather) - gathers_.begin());
    if (check == gathers_.size()) {
        gathers_.push_back(&gather);
        program_.checks.push_back(gather.check);
    }
    Vector<ValueId> arguments(1);
    for (int64_t at = 0; at < site.details.size(); ++at) {
        const ValueId index = value_of(survey_.links[site.links.begin + at]);
        const uint32_t own = survey_.details[site.details.begin + at].id;
        arguments.push_back(add({.kind = Value::Kind::pick,
                                 .dtype = DType::int64(),
                                 .detail = static_cast<uint32_t>(variable_of(own) - program_.ndim),
                                 .check = check,
                                 .bound = survey_.space.variables[own].operand},
                                std::array{index}));
    }
    arguments.front() = value_of(survey_.links[site.links.end - 1]);
    return add({.kind = Value::Kind::checked, .dtype = program_.values[arguments.front()].dtype},
               arguments);
}

}  // namespace grilly
