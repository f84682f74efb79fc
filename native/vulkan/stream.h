// A device's one command stream. Commands run in order, each once its pipeline has been compiled.
// No batch is estimated to take longer than `rates` allows, unless one wave of workgroups does.
//
// A call that adds a command throws only before it has done so. The failure of a compilation is
// thrown by the call that waits for it, and the next such call tries again. If that fails too, the
// pipeline's launches are given up, with all that depends on them.
#pragma once

#include "vulkan/backlog.h"
#include "vulkan/tickets.h"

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

    // Of a long launch it submits the pieces that need no waiting. Later calls submit the rest.
    void dispatch(const Launch& launch);
    // Embeds a few bytes, a multiple of four, in the batch.
    void write(const Region& target, std::span<const std::byte> bytes);
    // Returns its ticket.
    uint64_t copy(const std::string& name, const Region& source, const Region& target,
                  uint64_t size_bytes);

    // Ends the batch. It does not wait for pipelines, so the batch may go out with a later call.
    void submit();
    // Submits what `record` adds in as few batches as may be. Nothing can interrupt it midway.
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
    [[nodiscard]] uint64_t latest_ticket() const { return encoded_ticket() + backlog_.size(); }
    // Does not ask the driver, so it may lag by as many commands as can be queued.
    [[nodiscard]] bool is_known_to_have_finished(uint64_t ticket) const {
        return tickets_.on_timeline(ticket) <= timeline_.finished();
    }
    // Whether a command that touches this range may be unfinished. Only for unified memory.
    bool is_in_use(const Access& range) { return is_held_up() || batches_.is_in_use(range); }
    // Whether commands are waiting to be encoded.
    [[nodiscard]] bool is_held_up() const { return !backlog_.empty(); }
    [[nodiscard]] bool is_lost() const { return timeline_.is_lost(); }

    Rates rates;
    // It outlives a probe whose wait is interrupted, as queued commands still need it.
    std::unique_ptr<Buffer> probe_memory;

  private:
    [[nodiscard]] uint64_t encoded_ticket() const {
        return batches_.latest_ticket() - tickets_.extra();
    }
    // Makes room for a command in the batch, and returns true, or else in the backlog.
    bool make_room(const Pipeline* pipeline, const Room& room);
    // Makes room in the batch, behind all that there is.
    void catch_up(const Room& room);
    // These are about the first command of the backlog, which must be ready.
    Step next_step();
    void take(const Step& step);
    void take_timed(const Step& step);
    // Takes the steps that need no waiting. An error is left for the next call to meet.
    void advance_at_once();
    void wait_for_pipeline(const PipelinePointer& pipeline);

    const Device& device_;
    PipelineMaker& maker_;
    Timeline timeline_;
    Batches batches_;
    Backlog backlog_;
    Tickets tickets_;
    bool is_together_ = false;  // within `submit_together`
    // Only the stream destroys one, so that dropping a recording never calls the driver.
    std::vector<std::shared_ptr<const Sequence>> sequences_;
};

}  // namespace grilly::vulkan
