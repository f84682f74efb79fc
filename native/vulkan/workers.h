// The threads that compile. They start when there is work for them, and never end.
#pragma once

#include <functional>
#include <future>

namespace grilly::vulkan {

// Tasks start in the order given, as many at once as the process has cores. The future holds what
// the task throws. A forked child has no workers, and must not call this.
std::shared_future<void> run_on_worker(std::function<void()> task);

}  // namespace grilly::vulkan
