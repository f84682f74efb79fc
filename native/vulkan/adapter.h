// What a physical device is and can do, known before it is opened.
#pragma once

#include <string>
#include <vector>

#include "vulkan/instance.h"

namespace grilly::vulkan {

struct Capabilities {
    bool float64 = false;
    bool float16 = false;
    bool small_storage = false;  // 8- and 16-bit loads and stores
    bool subgroups = false;      // arithmetic, ballots and shuffles in compute shaders
    bool cooperative_matrix = false;
    bool bfloat16_matrix = false;             // of the same shape as float16's
    bool int8_matrix = false;                 // signed bytes, summed in 32 bits
    bool unified_memory = false;              // the host can map the memory of arrays
    bool preserves_special_values32 = false;  // signed zeros, infinities and NaN
    bool preserves_special_values64 = false;
    bool preserves_subnormals32 = false;
    bool preserves_subnormals64 = false;
    bool rounds_to_even32 = false;
    bool rounds_to_even64 = false;
};

struct Limits {
    uint64_t memory_bytes = 0;
    uint64_t allocation_bytes = 0;
    uint64_t buffer_bytes = 0;
    uint32_t allocations = 0;
    uint32_t shared_memory_bytes = 0;
    uint32_t push_constant_bytes = 0;
    uint32_t workgroup_invocations = 0;
    uint32_t workgroups_per_axis = 0;
    uint32_t subgroup_size = 0;
    uint32_t multiprocessors = 0;  // or compute units; zero if the driver does not say
    // The cooperative matrix product of float16 into float32; zeros if there is none.
    uint32_t matrix_rows = 0;
    uint32_t matrix_columns = 0;
    uint32_t matrix_depth = 0;
    // That of int8 into int32 has the same rows and columns.
    uint32_t int8_matrix_depth = 0;
};

// What the table in grilly/_runtime/_drivers.py tells drivers and generations of GPU apart by.
// A number that the driver does not give is zero.
struct Identity {
    uint32_t vendor = 0;
    uint32_t driver = 0;  // a VkDriverId
    uint32_t smallest_subgroup = 0;
    uint32_t subgroups_per_multiprocessor = 0;
    bool accelerates_mixed_dot_products = false;  // of signed with unsigned bytes
};

struct Adapter {
    Adapter(const Instance& instance, VkPhysicalDevice handle);

    const Instance* instance;
    VkPhysicalDevice handle;
    std::string name;
    std::string kind;  // discrete, integrated, virtual, software or other
    std::string driver;
    std::string api_version;
    std::string cache_identity;        // changes whenever compiled pipelines become invalid
    std::vector<std::string> missing;  // requirements that it fails; empty if usable
    Identity identity;
    Capabilities capabilities;
    Limits limits;

    uint32_t queue_family = 0;
    uint32_t timestamp_bits = 0;
    double timestamp_nanoseconds = 0;   // of one tick
    std::vector<uint32_t> array_heaps;  // the best first
    VkPhysicalDeviceMemoryProperties memory{};
    bool reports_memory_budget = false;
    bool reports_pipeline_statistics = false;
    bool portability_subset = false;
};

}  // namespace grilly::vulkan
