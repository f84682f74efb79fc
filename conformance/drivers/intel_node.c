// As much of an i915 render node as Mesa's Intel driver needs to open a device and compile. Debian
// packages such stubs for the other drivers. It is preloaded. INTEL_PCI_ID names the GPU in
// hexadecimal, and INTEL_DISCRETE gives it memory of its own.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

// The driver asks for the status of this file, and an anonymous one is opened in its place.
#define NODE "/dev/full"
enum { page_bytes = 4096, answer_bytes = 512, most_files = 1024, most_objects = 1 << 16 };

static bool is_node[most_files];
static uint64_t offset_of_object[most_objects];
static uint64_t next_offset = page_bytes;
static uint32_t handles;

static int pci_id(void) { return (int)strtol(getenv("INTEL_PCI_ID"), NULL, 16); }
static bool is_discrete(void) { return getenv("INTEL_DISCRETE") != NULL; }

int drmGetDevice2(int file, uint32_t flags, drmDevicePtr* found) {
    static char* nodes[DRM_NODE_MAX] = {[DRM_NODE_RENDER] = NODE};
    static drmPciBusInfo bus = {.dev = 2};
    static drmPciDeviceInfo pci = {.vendor_id = 0x8086, .revision_id = 8};
    static drmDevice device = {.nodes = nodes,
                               .available_nodes = 1 << DRM_NODE_RENDER,
                               .bustype = DRM_BUS_PCI,
                               .businfo.pci = &bus,
                               .deviceinfo.pci = &pci};
    pci.device_id = pci_id();
    *found = &device;
    return 0;
}

int drmGetDevices2(uint32_t flags, drmDevicePtr found[], int room) {
    if (found != NULL) {
        drmGetDevice2(-1, flags, found);
    }
    return 1;
}

void drmFreeDevice(drmDevicePtr* device) {}
void drmFreeDevices(drmDevicePtr devices[], int count) {}

int open64(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const int mode = va_arg(rest, int);
    va_end(rest);
    if (strcmp(path, NODE) != 0) {
        return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    }
    // Objects are mapped from it. It is sparse, so its size costs nothing.
    const int file = memfd_create("render node", MFD_CLOEXEC);
    if (file < 0 || file >= most_files || ftruncate(file, (off_t)1 << 40) != 0) {
        return -1;
    }
    is_node[file] = true;
    return file;
}

int close(int file) {
    if (file >= 0 && file < most_files) {
        is_node[file] = false;
    }
    return syscall(SYS_close, file);
}

static int parameter(int name) {
    switch (name) {
        case I915_PARAM_CHIPSET_ID:
            return pci_id();
        case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
            return 19200000;
        case I915_PARAM_MMAP_GTT_VERSION:
            return 4;
        case I915_PARAM_PERF_REVISION:
            return 0;
        default:  // whether it has some feature
            return 1;
    }
}

static void describe_memory(struct drm_i915_query_memory_regions* memory) {
    const uint64_t bytes = (uint64_t)16 << 30;
    memory->num_regions = is_discrete() ? 2 : 1;
    for (uint32_t at = 0; at < memory->num_regions; ++at) {
        struct drm_i915_memory_region_info* region = &memory->regions[at];
        region->region.memory_class = at == 0 ? I915_MEMORY_CLASS_SYSTEM : I915_MEMORY_CLASS_DEVICE;
        region->probed_size = region->unallocated_size = bytes;
        region->probed_cpu_visible_size = region->unallocated_cpu_visible_size = bytes;
    }
}

// One slice. Masks of bits say which subslices it has, and which execution units each of those.
static void describe_topology(struct drm_i915_query_topology_info* topology) {
    const int subslices = is_discrete() ? 32 : 6;
    topology->max_slices = 1;
    topology->max_subslices = subslices;
    topology->max_eus_per_subslice = 16;
    topology->subslice_offset = 1;
    topology->subslice_stride = (subslices + 7) / 8;
    topology->eu_offset = topology->subslice_offset + topology->subslice_stride;
    topology->eu_stride = 2;
    topology->data[0] = 1;
    for (int at = 0; at < subslices; ++at) {
        topology->data[topology->subslice_offset + at / 8] |= 1 << at % 8;
    }
    memset(&topology->data[topology->eu_offset], 0xFF, subslices * topology->eu_stride);
}

// A query is made twice, first for the length of its answer.
static void answer(struct drm_i915_query_item* query) {
    static _Alignas(8) char blank[answer_bytes];
    void* data = query->length == 0 ? blank : (void*)(uintptr_t)query->data_ptr;
    memset(data, 0, answer_bytes);
    query->length = answer_bytes;
    switch (query->query_id) {
        case DRM_I915_QUERY_ENGINE_INFO:  // a render engine, whose class is zero
            ((struct drm_i915_query_engine_info*)data)->num_engines = 1;
            break;
        case DRM_I915_QUERY_MEMORY_REGIONS:
            describe_memory(data);
            break;
        case DRM_I915_QUERY_TOPOLOGY_INFO:
        case DRM_I915_QUERY_GEOMETRY_SUBSLICES:
            describe_topology(data);
            break;
        default:
            query->length = -EINVAL;
    }
}

static void describe_driver(struct drm_version* version) {
    if (version->name != NULL) {
        memcpy(version->name, "i915", 4);
        version->date[0] = version->desc[0] = '-';
    }
    version->name_len = 4;
    version->date_len = version->desc_len = 1;
}

static void create_object(struct drm_i915_gem_create* object) {
    object->handle = ++handles;
    offset_of_object[object->handle % most_objects] = next_offset;
    next_offset += (object->size + page_bytes - 1) / page_bytes * page_bytes;
}

// Any other request succeeds and does nothing.
static int serve(unsigned long request, void* argument) {
    switch (_IOC_NR(request)) {
        case _IOC_NR(DRM_IOCTL_VERSION):
            describe_driver(argument);
            break;
        case _IOC_NR(DRM_IOCTL_GET_CAP):
            ((struct drm_get_cap*)argument)->value = 1;
            break;
        case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
            ((struct drm_syncobj_create*)argument)->handle = ++handles;
            break;
        case _IOC_NR(DRM_IOCTL_I915_GETPARAM): {
            drm_i915_getparam_t* asked = argument;
            *asked->value = parameter(asked->param);
            break;
        }
        case _IOC_NR(DRM_IOCTL_I915_QUERY):
            answer((void*)(uintptr_t)((struct drm_i915_query*)argument)->items_ptr);
            break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE):
        case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE_EXT):  // which begins with the same fields
            create_object(argument);
            break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_USERPTR):
            ((struct drm_i915_gem_userptr*)argument)->handle = ++handles;
            break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP_OFFSET): {
            struct drm_i915_gem_mmap_offset* mapping = argument;
            mapping->offset = offset_of_object[mapping->handle % most_objects];
            break;
        }
        case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_CREATE):
            ((struct drm_i915_gem_context_create*)argument)->ctx_id = 1;
            break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_VM_CREATE):
            ((struct drm_i915_gem_vm_control*)argument)->vm_id = 1;
            break;
        case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM): {
            struct drm_i915_gem_context_param* asked = argument;
            asked->value = asked->param == I915_CONTEXT_PARAM_GTT_SIZE ? (uint64_t)1 << 48 : 0;
            break;
        }
        case _IOC_NR(DRM_IOCTL_I915_GEM_GET_APERTURE):
            ((struct drm_i915_gem_get_aperture*)argument)->aper_size = (uint64_t)1 << 48;
            break;
    }
    return 0;
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    const bool is_ours = file >= 0 && file < most_files && is_node[file];
    return is_ours ? serve(request, argument) : syscall(SYS_ioctl, file, request, argument);
}
