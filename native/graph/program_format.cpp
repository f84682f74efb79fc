// A program as a kernel's key, as Python's description, and as a launch's parameters.
#include "graph/program.h"
#include "launch/dispatch.h"

namespace grilly {
namespace {

using Kind = Program::Value::Kind;

// What a kernel knows of a step: that it is zero, that it is one, or nothing.
constexpr size_t any_step = 2;

size_t class_of_step(const Program& program, IndexId pattern, size_t variable) {
    const int64_t step = program.indices[pattern].step(variable);
    const bool is_known =
        (step == 0 || step == 1) && !(program.is_general && variable < program.ndim);
    return is_known ? static_cast<size_t>(step) : any_step;
}

// A lone result is usually read next.
bool has_mirror(const Program& program, const Program::Store& store) {
    return program.role != Program::Role::epilogue &&
           store.storage->size_bytes == store.dtype.item_bytes();
}

class KeyWriter {
  public:
    explicit KeyWriter(std::string& key) : key_(key) {}

    void flush() { key_.append(buffer_.data(), std::exchange(used_, 0)); }
    void table(const char* /*name*/, size_t rows) { add(rows); }
    void end_row() {}
    void add(size_t number) {
        if (used_ + longest_number > buffer_.size()) [[unlikely]] {
            flush();
        }
        size_t at = used_;
        for (; number >= 0x80; number >>= 7U) {
            buffer_[at++] = static_cast<char>(number | 0x80U);
        }
        buffer_[at] = static_cast<char>(number);
        used_ = at + 1;
    }
    void add(DType dtype) { add(size_t{dtype.code}); }
    void add(const Loop* loop) { add(loop != nullptr ? size_t{loop->id} + 1 : 0); }

  private:
    static constexpr size_t longest_number = 10;

    std::string& key_;
    std::array<char, 256> buffer_{};
    size_t used_ = 0;
};

class Describer {
  public:
    void table(const char* name, size_t /*rows*/) { tables[name] = rows_ = py::list(); }
    void end_row() { rows_.append(std::exchange(row_, py::list())); }
    void add(size_t number) { row_.append(number); }
    void add(DType dtype) { row_.append(dtype.object()); }
    void add(const Loop* loop) { row_.append(loop != nullptr ? loop->definition : py::none()); }

    py::dict tables;

  private:
    py::list rows_;
    py::list row_;
};

template <typename Writer>
void write_structure(const Program& program, Writer& writer) {
    const auto add = [&](auto... numbers) { (writer.add(static_cast<size_t>(numbers)), ...); };
    writer.table("header", 1);
    add(program.role, program.ndim, program.lanes, program.consecutive, program.tiled,
        program.result);
    writer.end_row();

    writer.table("variables", program.variables.size() - program.ndim);
    for (const Variable& variable : std::span(program.variables).subspan(program.ndim)) {
        add(variable.kind,
            variable.kind == Variable::Kind::picked ? 0 : program.pattern_of[variable.source]);
        writer.end_row();
    }
    writer.table("patterns", program.patterns.size());
    for (const IndexId pattern : program.patterns) {
        for (size_t variable = 0; variable < program.variables.size(); ++variable) {
            add(class_of_step(program, pattern, variable));
        }
        writer.end_row();
    }
    writer.table("values", program.values.size());
    for (const Program::Value& value : program.values) {
        add(value.kind);
        writer.add(value.dtype);
        writer.add(value.loop);
        if (value.kind == Kind::load) {
            const Program::Load& load = program.loads[value.detail];
            add(program.pattern_of[load.index], load.reach);
        } else if (value.kind == Kind::position || value.kind == Kind::guard) {
            add(program.pattern_of[value.detail], 0);
        } else {
            add(value.kind == Kind::pick ? value.detail : 0, value.check);
        }
        add(value.argument_count);
        std::ranges::for_each(program.arguments_of(value), add);
        writer.end_row();
    }
    writer.table("stores", program.stores.size());
    for (const Program::Store& store : program.stores) {
        writer.add(store.dtype);
        add(store.value, program.pattern_of[store.index], store.is_per_line,
            program.stores_vectors(store), has_mirror(program, store));
        writer.end_row();
    }
}

Touched touched(const Program& program, const StoragePointer& storage, DType dtype, IndexId index) {
    const int64_t item_bytes = dtype.item_bytes();
    const Span range = program.range(index);
    return {.storage = storage,
            .first_byte = program.indices[index].constant * item_bytes,
            .bytes = {.begin = range.begin * item_bytes, .end = range.end * item_bytes},
            .item_bytes = item_bytes};
}

// An intermediate that is stored on the way does not depend on what comes after it.
Vector<Sources> trace_sources(const Program& program, std::span<const Sources> of_loads) {
    Vector<Sources> sources;
    sources.reserve(program.values.size());
    for (const Program::Value& value : program.values) {
        Sources own = value.kind == Kind::load      ? of_loads[value.detail]
                      : value.kind == Kind::pick    ? Sources::of_check(value.check)
                      : value.kind == Kind::product ? Sources::all()
                                                    : Sources{};
        for (const Program::ValueId argument : program.arguments_of(value)) {
            own |= sources[argument];
        }
        sources.push_back(own);
    }
    return sources;
}

void pack_arrays(const Program& program, Dispatch& dispatch) {
    const bool is_traced = program.stores.size() > 1;
    Vector<Sources> sources;
    for (const Program::Load& load : program.loads) {
        const Sources own =
            dispatch.bind(touched(program, load.storage, load.dtype, load.index), Use::read);
        if (is_traced) {
            sources.push_back(own);
        }
    }
    if (is_traced) {
        sources = trace_sources(program, sources);
    }
    for (const Program::Store& store : program.stores) {
        Touched target = touched(program, store.storage, store.dtype, store.index);
        target.fills_storage = store.fills_storage;
        target.heir = store.heir;
        if (store.fills_storage) {
            target.bytes = store.storage->all_bytes();
        }
        Sources own = is_traced ? Sources{} : Sources::all();
        for (const Program::Store& sibling : program.stores) {
            own |= is_traced && sibling.storage == store.storage ? sources[sibling.value] : own;
        }
        dispatch.bind(target, Use::overwrite, own);
    }
    for (const Check& check : program.checks) {
        dispatch.push_fault(check);
    }
    for (const Program::Store& store : program.stores) {
        if (has_mirror(program, store)) {
            dispatch.push_mirror({.storage = store.storage, .dtype = store.dtype});
        }
    }
}

}  // namespace

void Program::append_key(std::string& key) const {
    KeyWriter writer(key);
    write_structure(*this, writer);
    writer.flush();
}

py::dict Program::describe() const {
    Describer describer;
    write_structure(*this, describer);
    return describer.tables;
}

void Program::pack(Dispatch& dispatch) const {
    pack_arrays(*this, dispatch);
    for (const Value& value : values) {
        if (value.kind == Kind::scalar) {
            dispatch.push_scalar(value.dtype, scalars[value.detail]);
        } else if (value.kind == Kind::position) {
            dispatch.push(indices[value.detail].constant);
        } else if (value.kind == Kind::guard) {
            dispatch.push_index(indices[value.detail].constant);
            dispatch.push_index(value.bound);
        } else if (value.kind == Kind::pick) {
            dispatch.push_index(value.bound);
        }
    }
    // The elementwise kernel numbers its invocations; the others number elements.
    const bool by_invocations = role == Role::elementwise;
    dispatch.push_index(by_invocations ? count_invocations() : count_points());
    dispatch.push_index(extent(ndim - 1));
    if (tiled) {
        dispatch.push_index(extent(ndim - 2));
    }
    for (size_t axis = 1; axis < ndim; ++axis) {
        const bool is_shared_out = by_invocations && axis + 1 == ndim;
        dispatch.push_divisor(is_shared_out ? (extent(axis) + lanes - 1) / lanes : extent(axis));
    }
    for (const Variable& variable : std::span(variables).subspan(ndim)) {
        if (variable.kind == Variable::Kind::picked) {
            continue;
        }
        dispatch.push_index(indices[variable.source].constant);
        if (variable.kind == Variable::Kind::wrapped || variable.kind == Variable::Kind::divided) {
            dispatch.push_divisor(variable.operand);
        } else {
            dispatch.push_index(variable.operand);
        }
    }
    for (const IndexId pattern : patterns) {
        for (size_t variable = 0; variable < variables.size(); ++variable) {
            if (class_of_step(*this, pattern, variable) == any_step) {
                dispatch.push_index(indices[pattern].step(variable));
            }
        }
    }
}

}  // namespace grilly
