// A libvulkan.so.1 that stands before the loader at LOADER. A stub device runs nothing and never
// signals, so here a batch is finished as soon as it is submitted. It serves one device.
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <vulkan/vulkan.h>

static PFN_vkGetInstanceProcAddr find_for_instance;
static PFN_vkGetDeviceProcAddr find_for_device;
static uint64_t finished;

__attribute__((constructor)) static void open_loader(void) {
    void* loader = dlopen(LOADER, RTLD_NOW);
    find_for_instance = (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
    find_for_device = (PFN_vkGetDeviceProcAddr)dlsym(loader, "vkGetDeviceProcAddr");
}

static VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
    const VkTimelineSemaphoreSubmitInfo* timeline = batches[count - 1].pNext;
    finished = timeline->pSignalSemaphoreValues[0];
    return VK_SUCCESS;
}

static VkResult read_counter(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
    *value = finished;
    return VK_SUCCESS;
}

static VkResult wait_for(VkDevice device, const VkSemaphoreWaitInfo* awaited, uint64_t timeout) {
    return VK_SUCCESS;
}

static PFN_vkVoidFunction replace(const char* name, PFN_vkVoidFunction original) {
    const struct {
        const char* name;
        PFN_vkVoidFunction function;
    } replacements[] = {
        {"vkGetInstanceProcAddr", (PFN_vkVoidFunction)vkGetInstanceProcAddr},
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)vkGetDeviceProcAddr},
        {"vkQueueSubmit", (PFN_vkVoidFunction)submit},
        {"vkGetSemaphoreCounterValue", (PFN_vkVoidFunction)read_counter},
        {"vkWaitSemaphores", (PFN_vkVoidFunction)wait_for},
    };
    for (size_t at = 0; at < sizeof(replacements) / sizeof(replacements[0]); ++at) {
        if (strcmp(name, replacements[at].name) == 0) {
            return replacements[at].function;
        }
    }
    return original;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
    return replace(name, find_for_instance(instance, name));
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char* name) {
    return replace(name, find_for_device(device, name));
}

// These are looked up in the library itself, before there is an instance.
#define GLOBAL(name) ((PFN_##name)find_for_instance(NULL, #name))

VkResult vkCreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                          VkInstance* instance) {
    return GLOBAL(vkCreateInstance)(info, allocator, instance);
}

VkResult vkEnumerateInstanceVersion(uint32_t* version) {
    return GLOBAL(vkEnumerateInstanceVersion)(version);
}

VkResult vkEnumerateInstanceExtensionProperties(const char* layer, uint32_t* count,
                                                VkExtensionProperties* extensions) {
    return GLOBAL(vkEnumerateInstanceExtensionProperties)(layer, count, extensions);
}
