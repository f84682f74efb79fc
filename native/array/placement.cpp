#include "array/placement.h"

#include "array/fusion.h"

namespace grilly {
namespace {

// NumPy does this many additions in about the time that recording one launch takes.
constexpr int64_t tiny_elements = 4096;
// About what can be transferred in the time of one round trip.
constexpr int64_t round_trip_bytes = int64_t{64} << 10;
constexpr int64_t scalar_accesses_of_a_loop = 8;

bool is_looped_over(const Storage& storage) {
    return storage.scalar_accesses >
           scalar_accesses_of_a_loop + (storage.size_bytes / round_trip_bytes);
}

// A write on the host makes the whole device side stale, which is dear for a large storage.
bool is_cheap_to_write_on_host(const Storage& storage) {
    return storage.host_valid(storage.all_bytes()) &&
           (!storage.device_valid || storage.size_bytes <= round_trip_bytes ||
            is_looped_over(storage));
}

bool is_tiny_host_work(const Work& work) {
    return work.elements <= tiny_elements &&
           (work.write == nullptr || is_cheap_to_write_on_host(*work.write->storage)) &&
           std::ranges::all_of(work.reads, [](const View* view) {
               return view->storage->host_valid(view->bytes());
           });
}

bool needs_float64(const Work& work) {
    return work.needs_float64 || (work.write != nullptr && work.write->dtype.needs_float64()) ||
           std::ranges::any_of(work.reads,
                               [](const View* view) { return view->dtype.needs_float64(); });
}

}  // namespace

bool runs_on_host(Context& context, const Work& work) {
    Engine& state = engine();
    if (!context.is_cpu() && (state.options.strict || !is_tiny_host_work(work))) {
        if (context.float64 || !needs_float64(work)) {
            state.check_not_forked();
            return false;
        }
        state.hooks.report_fallback(work.name, context.device);
        ++state.counters.fallbacks;
    }
    ++state.counters.host_ops;
    return true;
}

void note_scalar_access(const StoragePointer& storage) {
    ++storage->scalar_accesses;
    if (!engine().options.strict && is_looped_over(*storage)) {
        materialize(storage);
        storage->refresh_host(storage->all_bytes());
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
