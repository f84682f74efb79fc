#include "storage/placement.h"

#include "graph/fusion.h"
#include "launch/recording.h"

namespace grilly {
namespace {

// Up to this size the host beats even a launch that several operations share.
constexpr int64_t small_elements = 512;
// While a program is bound by waits, the host takes work and storages up to these sizes.
constexpr int64_t modest_elements = int64_t{1} << 17;
constexpr int64_t modest_bytes = int64_t{1} << 20;
// The boundary conditions of a stencil make a few dozen small accesses between its sweeps.
constexpr int64_t small_accesses_of_a_loop = 64;
// An element is often wanted on the host, which takes a round trip.
constexpr int64_t accesses_per_element = 4;
// NumPy does a step in about the time that it takes to transfer this much.
constexpr int64_t uploaded_bytes_per_step = 32;
constexpr int64_t downloaded_bytes_per_step = 8;

void count_accesses(Storage& storage, int64_t count, int64_t each_bytes) {
    const uint64_t now = storage.context.large_launches;
    if (std::exchange(storage.counted_since, now) != now) {
        storage.small_accesses = storage.forgone_bytes = 0;
    }
    storage.small_accesses += count;
    storage.forgone_bytes += count * each_bytes;
}

// Moving is a read, and would raise an error that a write may be about to replace.
bool may_move(const Storage& storage) { return !(storage.verdict && storage.verdict->failure); }

bool is_looped_over(const Storage& storage) {
    return storage.small_accesses > small_accesses_of_a_loop &&
           storage.forgone_bytes >= storage.size_bytes;
}

bool is_worth_one_wait(const Storage& storage) {
    return storage.size_bytes <= std::max(round_trip_bytes, storage.forgone_bytes);
}

void move_to_host(const StoragePointer& storage) {
    if (storage->host_valid(storage->all_bytes())) {
        return;
    }
    const bool starts_loop = is_looped_over(*storage);
    materialize(storage);
    storage->refresh_host(storage->all_bytes());
    engine().habits.note_steps(storage->size_bytes / downloaded_bytes_per_step);
    // What the loop has computed so far is on the device, and would draw the rest back there.
    if (starts_loop) {
        engine().habits.note_moved_loop();
    }
}

bool is_tiny_host_work(const Work& work) {
    Habits& habits = engine().habits;
    if (work.elements > tiny_elements) {
        habits.note_steps(std::min<int64_t>(work.elements - tiny_elements, INT32_MAX) * work.cost);
    }
    const bool is_modest = habits.is_bound_by_waits() && work.elements <= modest_elements;
    if (work.elements > tiny_elements && !is_modest) {
        return false;
    }
    const bool is_small = work.elements <= small_elements;
    // Nothing moves for the sake of work that another operand keeps on the device.
    bool possible = true;
    int64_t waits = 0;
    const auto consider = [&](Storage& storage) {
        count_accesses(storage, is_small ? 1 : 0, work.launch_bytes);
        possible = possible && may_move(storage);
        const bool needs_no_wait =
            is_small && storage.context.gpu().mirrors.is_at_hand(storage.mirror_turn);
        if (!needs_no_wait && !is_looped_over(storage) &&
            !(is_modest && storage.size_bytes <= modest_bytes)) {
            possible = possible && is_small && is_worth_one_wait(storage);
            ++waits;
        }
    };
    const auto is_away = [](const View* view) { return !view->storage->host_valid(view->bytes()); };
    for (const View* view : work.reads) {
        if (is_away(view)) {
            consider(*view->storage);
        }
    }
    if (work.write != nullptr && !is_cheap_to_write_on_host(*work.write->storage)) {
        consider(*work.write->storage);
    }
    if (!possible || !habits.spend_waits(waits)) {
        return false;
    }
    for (const View* view : work.reads) {
        if (is_away(view)) {
            move_to_host(view->storage);
        }
    }
    if (work.write != nullptr) {
        move_to_host(work.write->storage);
    }
    return true;
}

bool has_shared_memory(const Work& work) {
    const auto is_shared = [](const View* view) { return view->storage->is_shared(); };
    return (work.write != nullptr && is_shared(work.write)) ||
           std::ranges::any_of(work.reads, is_shared);
}

// Shared memory is uploaded for each launch, and what is written to it is downloaded.
bool is_dwarfed_by_transfers(const Work& work) {
    int64_t shared_bytes = 0;
    bool all_on_host = true;
    for (const View* view : work.reads) {
        shared_bytes += view->storage->is_shared() ? view->bytes().size() : 0;
        all_on_host = all_on_host && (view->storage->host_valid(view->bytes()) ||
                                      view->storage->bypassed_host_side);
    }
    if (work.write != nullptr) {
        return work.write->storage->is_shared() &&
               (all_on_host ||
                work.write->bytes().size() / uploaded_bytes_per_step > work.elements);
    }
    return shared_bytes > round_trip_bytes &&
           shared_bytes / uploaded_bytes_per_step > work.elements;
}

}  // namespace

bool allows_tiny_host_work(const Context& context) {
    return Recording::current() == nullptr && (context.is_cpu() || !engine().options.strict);
}

bool runs_tiny_on_host(Context& context, const Work& work) {
    const bool runs = allows_tiny_host_work(context) &&
                      (context.is_cpu() ? work.elements <= tiny_elements : is_tiny_host_work(work));
    engine().counters.host_ops += runs ? 1 : 0;
    return runs;
}

bool runs_on_host(Context& context, const Work& work) {
    Engine& state = engine();
    if (!context.is_cpu()) {
        if (runs_tiny_on_host(context, work)) {
            return true;
        }
        if (!has_shared_memory(work) || !allows_tiny_host_work(context) ||
            !is_dwarfed_by_transfers(work)) {
            state.check_not_forked();
            return false;
        }
    }
    ++state.counters.host_ops;
    return true;
}

int64_t count_steps(const std::string& name, py::handle given, std::span<const View* const> reads) {
    int64_t steps = 0;
    if (given.is_none()) {
        for (const View* view : reads) {
            steps += std::min(view->layout.size(), PY_SSIZE_T_MAX - steps);
        }
    } else {
        steps = PyNumber_AsSsize_t(given.ptr(), nullptr);
    }
    if (steps == -1 && PyErr_Occurred() != nullptr) {
        throw py::error_already_set();
    }
    if (steps == PY_SSIZE_T_MAX) {
        throw py::value_error(name + ": the array is too big; this takes 2**63 steps or more");
    }
    return steps;
}

void note_element_access(const StoragePointer& storage) {
    count_accesses(*storage, accesses_per_element, plain_launch_bytes);
    if (!storage->host_valid(storage->all_bytes()) && may_move(*storage) &&
        allows_tiny_host_work(storage->context) &&
        (is_looped_over(*storage) ||
         (is_worth_one_wait(*storage) && engine().habits.spend_waits(1)))) {
        move_to_host(storage);
    }
}

void join_context(Context*& context, const View& view, const std::string& operation) {
    Context& other = view.storage->context;
    if (context != nullptr && context != &other) {
        throw py::value_error(operation + ": the arrays are on different devices, " +
                              std::string(py::str(context->device)) + " and " +
                              std::string(py::str(other.device)) + "; move one with to_device");
    }
    context = &other;
}

}  // namespace grilly
