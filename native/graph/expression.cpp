#include "graph/expression.h"

namespace grilly {
namespace {

void unlink_reader(const Operand& operand) {
    std::vector<Storage::Reader>& readers = operand.view.storage->readers;
    const Storage::Reader moved = readers.back();
    readers[operand.reader_slot] = moved;
    moved.storage->pending->operands[moved.operand].reader_slot = operand.reader_slot;
    readers.pop_back();
}

std::unique_ptr<Expression> detach(Storage& storage) {
    for (const Operand& operand : storage.pending->operands) {
        if (operand.view.storage) {
            unlink_reader(operand);
        }
    }
    storage.context.pending.erase(storage.pending->place);
    return std::move(storage.pending);
}

// An operand that repeats an earlier one, as in x * x, is computed once.
bool repeats_earlier(std::span<const Operand> operands, size_t index) {
    const View& view = operands[index].view;
    return view.storage && std::ranges::any_of(operands.first(index), [&](const Operand& other) {
               return other.view.storage == view.storage && other.view.layout == view.layout;
           });
}

}  // namespace

Weight weigh(const Loop& loop, std::span<const Operand> operands) {
    Weight total{.steps = 1, .cost = loop.cost};
    for (size_t index = 0; index < operands.size(); ++index) {
        const StoragePointer& storage = operands[index].view.storage;
        if (repeats_earlier(operands, index)) {
            continue;
        }
        const Weight part =
            storage && storage->pending ? storage->pending->weight : Weight{.inputs = 1};
        total.steps += part.steps;
        total.inputs += part.inputs;
        total.cost += part.cost;
    }
    return total;
}

void attach_expression(Storage& storage, const Loop& loop, const Dims& shape,
                       std::vector<Operand> operands) {
    static uint64_t serial = 0;
    drop_expression(storage);
    const Weight weight = weigh(loop, operands);
    std::list<Storage*>& pending = storage.context.pending;
    storage.pending =
        std::make_unique<Expression>(Expression{.loop = &loop,
                                                .shape = shape,
                                                .operands = std::move(operands),
                                                .weight = weight,
                                                .serial = ++serial,
                                                .place = pending.insert(pending.end(), &storage)});
    for (size_t index = 0; index < storage.pending->operands.size(); ++index) {
        Operand& operand = storage.pending->operands[index];
        if (operand.view.storage) {
            operand.reader_slot = operand.view.storage->readers.size();
            operand.view.storage->readers.push_back({.storage = &storage, .operand = index});
        }
    }
}

void drop_expression(Storage& storage) {
    if (!storage.pending) {
        return;
    }
    // Producers that die with it are detached here, so that no destructor recurses.
    std::vector<std::unique_ptr<Expression>> dying;
    dying.push_back(detach(storage));
    while (!dying.empty()) {
        const std::unique_ptr<Expression> expression = std::move(dying.back());
        dying.pop_back();
        for (Operand& operand : expression->operands) {
            const StoragePointer producer = std::move(operand.view.storage);
            if (producer && producer.use_count() == 1 && producer->pending) {
                dying.push_back(detach(*producer));
            }
        }
    }
}

void move_readers(Storage& from, const StoragePointer& to) {
    to->readers = std::exchange(from.readers, {});
    for (const Storage::Reader& reader : to->readers) {
        reader.storage->pending->operands[reader.operand].view.storage = to;
    }
}

std::vector<StoragePointer> referenced_readers(const Storage& storage) {
    static uint64_t visit = 0;
    std::vector<StoragePointer> found;
    if (storage.readers.empty()) {
        return found;
    }
    ++visit;
    std::vector<const Storage*> frontier{&storage};
    while (!frontier.empty()) {
        const Storage* current = frontier.back();
        frontier.pop_back();
        for (const Storage::Reader& reader : current->readers) {
            if (std::exchange(reader.storage->pending->last_visit, visit) == visit) {
                continue;
            }
            if (reader.storage->arrays > 0) {
                found.push_back(reader.storage->shared_from_this());
            } else {
                frontier.push_back(reader.storage);
            }
        }
    }
    return found;
}

}  // namespace grilly
