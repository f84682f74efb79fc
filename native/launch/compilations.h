// The pipelines of one device that worker threads are compiling.
#pragma once

#include <chrono>
#include <future>
#include <list>
#include <optional>

#include "storage/python_api.h"
#include "vulkan/stream.h"

namespace grilly {

class Context;
struct View;

class Compilations final : public vulkan::PipelineMaker {
  public:
    Compilations(Context& context, const vulkan::Adapter& adapter);
    ~Compilations();
    Compilations(const Compilations&) = delete;
    Compilations& operator=(const Compilations&) = delete;

    // Compiles the pipeline, at once or else on a worker. `listener` is a `Progress` of
    // grilly/_compiler/compiler.py.
    void start(const vulkan::PipelinePointer& pipeline, vulkan::Recipe recipe, py::object listener);

    void try_to_finish(const vulkan::Pipeline& pipeline) override;
    void finish(const vulkan::Pipeline& pipeline) override;
    void note_unwritten(std::span<const vulkan::Access> ranges, const std::string& cause) override;
    // Waits until no worker is busy. Failures are left for whoever needs those pipelines.
    void finish_running();
    // As that, but no other thread is left in `wait_without_lock` either.
    void finish_for_exit();

    // Waits for the pipelines of the commands so far. The caller need not hold the engine's lock,
    // and if it does not, other threads go on meanwhile. Failures are left for the stream.
    void wait_without_lock();

  private:
    // All that a worker touches.
    struct Work {
        vulkan::Recipe recipe;
        VkPipeline handle = VK_NULL_HANDLE;
    };
    struct Job {
        vulkan::PipelinePointer pipeline;
        std::shared_ptr<Work> work;
        py::object listener;
        std::shared_future<void> running;  // not valid once it has failed
        std::exception_ptr failure;        // null once it has been thrown
    };

    bool hold_reserve();
    void compile_now(Job& job);
    void run(Job& job);
    Job* job_of(const vulkan::Pipeline& pipeline);
    // Makes the pipelines ready whose workers have finished.
    void collect();
    static void complete(const Job& job);
    // The job may be gone afterwards.
    static void wait_a_moment(const Job& job);

    Context& context_;
    std::shared_future<void> warming_up_;
    std::list<Job> jobs_;
    int waiters_without_lock_ = 0;
    // A kernel's code lives in device memory, and no array can be evicted for it while commands
    // wait. So this much is kept from the arrays meanwhile, and freed if the driver needs it.
    std::optional<vulkan::Buffer> reserve_;
};

// For a call that is about to take the engine's lock and read this view: launches what it needs,
// and waits for those kernels to be compiled first.
void wait_for_kernels_of(const View& view);

}  // namespace grilly
