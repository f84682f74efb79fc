#include "graph/expression.h"

#include "graph/costs.h"

namespace grilly {
namespace {

uint64_t serials = 0;

void link_reader(Storage& storage, size_t index) {
    Operand& operand = storage.pending->operands[index];
    if (operand.view.storage) {
        operand.reader_slot = operand.view.storage->readers.size();
        operand.view.storage->readers.push_back({.storage = &storage, .operand = index});
    }
}

void unlink_reader(const Operand& operand) {
    if (!operand.view.storage) {
        return;
    }
    Vector<Storage::Reader>& readers = operand.view.storage->readers;
    const Storage::Reader moved = readers.back();
    readers[operand.reader_slot] = moved;
    moved.storage->pending->operands[moved.operand].reader_slot = operand.reader_slot;
    readers.pop_back();
}

void count_in_backlog(const Storage& storage, int sign) {
    const Expression& expression = *storage.pending;
    Backlog& backlog = storage.context.backlog;
    if (expression.is_named) {
        backlog.named_bytes += sign * storage.size_bytes;
    }
    if (expression.is_new) {
        backlog.bulk += int64_t{sign} * bulk_of(expression);
        backlog.named += expression.is_named ? sign : 0;
    }
}

std::unique_ptr<Expression> detach(Storage& storage) {
    std::ranges::for_each(storage.pending->operands, unlink_reader);
    count_in_backlog(storage, -1);
    storage.context.pending.erase(storage.pending->place);
    if (storage.pending->as<Fold>() != nullptr) {
        std::erase(storage.context.folds, &storage);
    }
    return std::move(storage.pending);
}

History history_of(const Expression& expression) {
    const Fold* fold = expression.as<Fold>();
    const bool keeps_places = expression.as<Map>() != nullptr || expression.as<Patch>() != nullptr;
    const bool moves_only = expression.as<Patch>() != nullptr ||
                            expression.as<Extension>() != nullptr || cost_of(expression) == 0;
    History history{.has_arithmetic = !moves_only,
                    .has_split_fold = fold != nullptr && fold->walk->splits > 1};
    for (const Operand& operand : expression.operands) {
        if (const Expression* producer = operand.producer()) {
            const History& behind = producer->history;
            const bool deepens =
                behind.has_arithmetic && !(keeps_places && operand.view.covers_storage());
            history.depth = std::max(history.depth, behind.depth + (deepens ? 1 : 0));
            history.has_arithmetic = history.has_arithmetic || behind.has_arithmetic;
            history.has_split_fold = history.has_split_fold || behind.has_split_fold;
        }
    }
    return history;
}

}  // namespace

uint64_t new_stamp() {
    static uint64_t stamps = 0;
    return ++stamps;
}

uint64_t latest_serial() { return serials; }

void attach_expression(Storage& storage, Form form, DType dtype, const Dims& shape,
                       Vector<Operand> operands) {
    drop_expression(storage);
    Context& context = storage.context;
    storage.pending = std::make_unique<Expression>();
    Expression& expression = *storage.pending;
    expression.form = std::move(form);
    expression.dtype = dtype;
    expression.shape = shape;
    expression.operands = std::move(operands);
    expression.history = history_of(expression);
    expression.serial = ++serials;
    expression.place = context.pending.insert(context.pending.end(), &storage);
    if (expression.as<Fold>() != nullptr) {
        context.folds.push_back(&storage);
    } else if (expression.as<Gather>() != nullptr) {
        expression.unchecked = storage.shared_from_this();
        context.gathers.push_back(expression.unchecked);
    }
    count_in_backlog(storage, 1);
    for (size_t index = 0; index < expression.operands.size(); ++index) {
        link_reader(storage, index);
    }
}

void drop_expression(Storage& storage) {
    if (!storage.pending) {
        return;
    }
    // Producers that die with it are detached here, so that no destructor recurses.
    Vector<std::unique_ptr<Expression>> dying;
    for (std::unique_ptr<Expression> expression = detach(storage);; dying.pop_back()) {
        for (Operand& operand : expression->operands) {
            const StoragePointer producer = std::move(operand.view.storage);
            if (producer && producer.use_count() == 1 && producer->pending) {
                dying.push_back(detach(*producer));
            }
        }
        if (dying.empty()) {
            return;
        }
        expression = std::move(dying.back());
    }
}

void move_expression(Storage& from, Storage& to) {
    to.pending = std::move(from.pending);
    Expression& expression = *to.pending;
    *expression.place = &to;
    for (const Operand& operand : expression.operands) {
        if (operand.view.storage) {
            operand.view.storage->readers[operand.reader_slot].storage = &to;
        }
    }
    if (expression.as<Fold>() != nullptr) {
        std::ranges::replace(to.context.folds, &from, &to);
    } else if (expression.unchecked) {
        expression.unchecked = to.shared_from_this();
        to.context.gathers.push_back(expression.unchecked);
    }
    note_names(to);
}

void replace_operand(Storage& storage, size_t index, View view) {
    Operand& operand = storage.pending->operands[index];
    unlink_reader(operand);
    const Operand replaced = std::exchange(operand, Operand::of(std::move(view)));
    link_reader(storage, index);
}

void move_readers(Storage& from, const StoragePointer& to) {
    to->readers = std::exchange(from.readers, {});
    for (const Storage::Reader& reader : to->readers) {
        reader.storage->pending->operands[reader.operand].view.storage = to;
    }
}

void note_names(Storage& storage) {
    if (storage.pending && storage.pending->is_named != (storage.arrays > 0)) {
        count_in_backlog(storage, -1);
        storage.pending->is_named = storage.arrays > 0;
        count_in_backlog(storage, 1);
    }
}

void leave_backlog(Storage& storage) {
    count_in_backlog(storage, -1);
    storage.pending->is_new = false;
    count_in_backlog(storage, 1);
}

View whole_view(const StoragePointer& pending) {
    return {.storage = pending,
            .dtype = pending->pending->dtype,
            .layout = Layout::contiguous(pending->pending->shape)};
}

Vector<StoragePointer> referenced_readers(const Storage& storage, bool any_gather) {
    Vector<StoragePointer> found;
    if (storage.readers.empty()) {
        return found;
    }
    const uint64_t walk = new_stamp();
    Vector<const Storage*> frontier{&storage};
    while (!frontier.empty()) {
        const Storage* current = frontier.back();
        frontier.pop_back();
        for (const Storage::Reader& reader : current->readers) {
            Storage& value = *reader.storage;
            if (std::exchange(value.pending->last_walk, walk) == walk) {
                continue;
            }
            // A gather that the program has dropped must still check its indices.
            if (value.arrays > 0 ||
                (value.pending->unchecked && (any_gather || value.readers.empty()))) {
                found.push_back(value.shared_from_this());
            } else {
                frontier.push_back(&value);
            }
        }
    }
    return found;
}

}  // namespace grilly
