// A device's one command stream. Commands run in order, each once its pipeline has been compiled.
//
// A call that adds a command throws only before it has done so. The failure of a compilation is
// thrown by the call that waits for it, and the next such call tries again. If that fails too, the
// pipeline's launches are given up, with all that depends on them.
#pragma once

#include "vulkan/backlog.h"

namespace grilly::vulkan {

// Whoever has pipelines compiled. Any of these may throw to abandon the stream's call.
class PipelineMaker {
  public:
    // Makes the pipeline ready if that takes no waiting.
    virtual void try_to_finish(const Pipeline& pipeline) = 0;
    // Makes it ready, or throws Error.
    virtual void finish(const Pipeline& pipeline) = 0;
    // Hears that these ranges do not hold what launches were to write there.
    virtual void note_unwritten(std::span<const Access> ranges, const std::string& cause) = 0;

  protected:
    ~PipelineMaker() = default;
};

class Stream : public Meters {
  public:
    Stream(const Device& device, BlockingRunner run_blocking, PipelineMaker& maker);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    // If the parameters exceed the push constants, the kernel is given their address instead.
    void dispatch(const PipelinePointer& pipeline, std::span<const std::byte> parameters,
                  uint64_t workgroups, std::span<const Access> accesses);
    // Embeds a few bytes, a multiple of four, in the batch.
    void write(const Region& target, std::span<const std::byte> bytes);
    // Returns its ticket.
    uint64_t copy(const std::string& name, const Region& source, const Region& target,
                  uint64_t size_bytes);

    // Ends the batch. It does not wait for pipelines, so the batch may go out with a later call.
    void submit();
    // Submits what `record` adds in as few batches as a watchdog allows, and never a part alone.
    // Its pipelines must be ready.
    void submit_together(const std::function<void()>& record);
    // What `record` adds, encoded once; null if that is too much for one batch. Its pipelines must
    // be ready.
    std::shared_ptr<const Sequence> encode(const std::function<void(Sequence&)>& record);
    // Submits it. The timer sees nothing of its commands.
    void run(const std::shared_ptr<const Sequence>& sequence);

    // Encodes what has become ready. Returns the pipeline that this ticket still waits for, if any.
    PipelinePointer advance_toward(uint64_t ticket);
    // Blocks until that command has finished and what it wrote is visible to the host, or until
    // `has_arrived` says so.
    void wait(uint64_t ticket, const Arrival& has_arrived = {});
    void wait_idle() { wait(latest_ticket()); }
    // As `wait_idle`, but for a lost stream it waits until the driver has given up on the rest.
    void drain();

    // That of the latest command.
    [[nodiscard]] uint64_t latest_ticket() const {
        return batches_.latest_ticket() + backlog_.size();
    }
    // Does not ask the driver, so it may lag by as many commands as can be queued.
    [[nodiscard]] bool is_known_to_have_finished(uint64_t ticket) const {
        return ticket <= timeline_.finished();
    }
    // Whether commands are waiting for a pipeline.
    [[nodiscard]] bool is_held_up() const { return !backlog_.empty(); }
    [[nodiscard]] bool is_lost() const { return timeline_.is_lost(); }

  private:
    // Makes room for a command in the batch, and returns true, or else in the backlog.
    bool make_room(const Pipeline* pipeline, uint64_t parameter_bytes);
    // Makes room in the batch, behind all that there is.
    void catch_up();
    void wait_for_pipeline(const PipelinePointer& pipeline);

    const Device& device_;
    PipelineMaker& maker_;
    Timeline timeline_;
    Batches batches_;
    Backlog backlog_;
    // Only the stream destroys one, so that dropping a recording never calls the driver.
    std::vector<std::shared_ptr<const Sequence>> sequences_;
};

}  // namespace grilly::vulkan
