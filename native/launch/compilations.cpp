#include "launch/compilations.h"

#include <algorithm>
#include <thread>

#include "graph/fusion.h"
#include "launch/recording.h"
#include "plans/listener.h"
#include "storage/residency.h"
#include "vulkan/compiler.h"
#include "vulkan/workers.h"

namespace grilly {
namespace {

constexpr uint64_t reserve_bytes = uint64_t{64} << 20;
constexpr uint64_t room_for_driver_bytes = uint64_t{256} << 20;
// Waits are this short so that Ctrl-C is seen promptly.
constexpr std::chrono::milliseconds longest_moment{50};

bool has_ended(const std::shared_future<void>& running) {
    return running.valid() &&
           running.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

// Returns the seconds that it took.
double wait_without_gil(const std::shared_future<void>& running) {
    const auto start = std::chrono::steady_clock::now();
    without_gil([&] { running.wait_for(longest_moment); });
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void report_wait(const py::object& listener, double seconds) {
    if (PyErr_CheckSignals() < 0) {
        throw py::error_already_set();
    }
    listener.attr("waited")(seconds);
}

}  // namespace

Compilations::Compilations(Context& context, const vulkan::Adapter& adapter) : context_(context) {
    // Opening a GPU takes longer than this, so it costs nothing if every kernel is in the cache.
    if (adapter.kind != "software") {
        warming_up_ = vulkan::run_on_worker(vulkan::warm_up_compiler);
    }
}

// Only a device that fails to open comes here.
Compilations::~Compilations() {
    if (warming_up_.valid()) {
        warming_up_.wait();
    }
}

void Compilations::start(const vulkan::PipelinePointer& pipeline, vulkan::Recipe recipe,
                         py::object listener) {
    const bool only_loads = !recipe.spirv.empty() && !recipe.driver_cache.empty();
    Job job{.pipeline = pipeline,
            .work = std::make_shared<Work>(Work{.recipe = std::move(recipe)}),
            .listener = std::move(listener)};
    if (only_loads || engine().options.debug || !hold_reserve()) {
        return compile_now(job);
    }
    run(job);
    jobs_.push_back(std::move(job));
}

bool Compilations::hold_reserve() {
    try {
        if (!reserve_) {
            reserve_.emplace(context_.gpu().device, reserve_bytes, vulkan::MemoryKind::device);
        }
        return true;
    } catch (const vulkan::OutOfMemory&) {
        return false;
    }
}

void Compilations::compile_now(Job& job) {
    const vulkan::Device& device = context_.gpu().device;
    const auto create = [&] { job.work->handle = create_pipeline(device, job.work->recipe); };
    try {
        without_gil(create);
    } catch (const vulkan::OutOfMemory&) {
        make_room_for_driver(context_, room_for_driver_bytes);
        without_gil(create);
    }
    complete(job);
}

void Compilations::run(Job& job) {
    job.running = vulkan::run_on_worker([&device = context_.gpu().device, work = job.work] {
        work->handle = create_pipeline(device, work->recipe);
    });
}

Compilations::Job* Compilations::job_of(const vulkan::Pipeline& pipeline) {
    const auto found = std::ranges::find_if(
        jobs_, [&](const Job& job) { return job.pipeline.get() == &pipeline; });
    return found != jobs_.end() ? &*found : nullptr;
}

void Compilations::complete(const Job& job) {
    job.pipeline->handle = job.work->handle;
    const vulkan::Recipe& recipe = job.work->recipe;
    job.listener.attr("finished")(py::bytes(reinterpret_cast<const char*>(recipe.spirv.data()),
                                            recipe.spirv.size() * sizeof(uint32_t)),
                                  py::bytes(recipe.driver_cache));
}

void Compilations::collect() {
    // Python runs in each round, and may change the list.
    for (auto found = jobs_.end();
         (found = std::ranges::find_if(jobs_, has_ended, &Job::running)) != jobs_.end();) {
        try {
            std::exchange(found->running, {}).get();
        } catch (const std::exception&) {
            found->failure = std::current_exception();
            continue;
        }
        const Job job = std::move(*found);
        jobs_.erase(found);
        complete(job);
    }
    if (std::ranges::none_of(jobs_, [](const Job& job) { return job.running.valid(); })) {
        reserve_.reset();
    }
}

void Compilations::wait_a_moment(const Job& job) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may collect it.
    const Job kept = job;
    report_wait(kept.listener, wait_without_gil(kept.running));
}

void Compilations::try_to_finish(const vulkan::Pipeline& pipeline) {
    if (const Job* job = job_of(pipeline); job != nullptr && has_ended(job->running)) {
        collect();
    }
}

void Compilations::finish(const vulkan::Pipeline& pipeline) {
    bool reserve_may_help = true;
    while (Job* job = job_of(pipeline)) {
        if (job->running.valid()) {
            wait_a_moment(*job);
            collect();
        } else if (!job->failure) {
            run(*job);
        } else {
            try {
                std::rethrow_exception(std::exchange(job->failure, nullptr));
            } catch (const vulkan::OutOfMemory&) {
                if (!std::exchange(reserve_may_help, false)) {
                    throw;
                }
            }
            finish_running();
        }
    }
}

void Compilations::finish_running() {
    while (true) {
        collect();
        const auto found =
            std::ranges::find_if(jobs_, [](const Job& job) { return job.running.valid(); });
        if (found == jobs_.end()) {
            return;
        }
        wait_a_moment(*found);
    }
}

// Once Python has begun to shut down, it ends any thread that asks for the GIL.
void Compilations::finish_for_exit() {
    finish_running();
    if (warming_up_.valid()) {
        warming_up_.wait();
    }
    while (waiters_without_lock_ > 0) {
        without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
    }
}

void Compilations::wait_without_lock() {
    if (jobs_.empty()) {
        return;
    }
    vulkan::Stream& stream = context_.gpu().stream;
    const uint64_t ticket = stream.latest_ticket();
    std::optional<EngineLock> lock(std::in_place);
    while (const vulkan::PipelinePointer pipeline = stream.advance_toward(ticket)) {
        const Job* job = job_of(*pipeline);
        if (job == nullptr || !job->running.valid()) {
            return;
        }
        const Job awaited = *job;
        ++waiters_without_lock_;
        lock.reset();
        const double seconds = wait_without_gil(awaited.running);
        --waiters_without_lock_;
        lock.emplace();
        report_wait(awaited.listener, seconds);
        collect();
    }
}

void Compilations::note_unwritten(std::span<const vulkan::Access> ranges,
                                  const std::string& cause) {
    const py::object error = py::handle(PyExc_RuntimeError)(
        "this array was not computed, because a kernel could not be compiled: " + cause);
    const auto verdict = std::make_shared<Verdict>(
        Verdict{.settled = true,
                .is_void = true,
                .failure = std::make_shared<Failure>(
                    Failure{.check = {.error = error, .origin = py::none()}, .reported = true})});
    // Asking for a device side reorders the list.
    for (Storage* storage : std::list(context_.resident)) {
        const vulkan::Access whole = access_to(storage->device_side(), storage->size_bytes, true);
        const auto overlaps = [&](const vulkan::Access& range) { return range.overlaps(whole); };
        if (storage->pending || std::ranges::none_of(ranges, overlaps)) {
            continue;
        }
        if (storage->host_valid(storage->all_bytes())) {
            storage->wrote_host();
        } else {
            storage->verdict = verdict;
        }
    }
}

void wait_for_kernels_of(const View& view) {
    // A listener must hear of the read first, and a recording refuses it.
    if (view.storage->host_valid(view.bytes()) || view.storage->context.is_cpu() ||
        Listener::current() != nullptr || Recording::current() != nullptr) {
        return;
    }
    const StoragePointer storage = view.storage;
    if (storage->pending) {
        const EngineLock lock;
        materialize(storage);
    }
    if (!engine().inherited_vulkan) {
        storage->context.gpu().compilations.wait_without_lock();
    }
}

}  // namespace grilly
