// A stand-in for libcuda, with two devices. It is as strict as the driver's manual allows: queued
// work runs only when someone waits for it, fresh memory is poisoned, and every handle must belong
// to the context that is current on the calling thread. It says nothing of speed or memory order.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <deque>
#include <dlfcn.h>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <unistd.h>

#include "fibers.h"

struct CUstream_st {
  std::deque<std::function<CUresult()>> work;
  size_t done = 0;
};

struct CUevent_st {
  CUstream stream = nullptr;
  size_t position = 0;
};

struct CUfunc_st {
  std::string name;
  standin_globals *globals;
  const standin_kernel *kernel;
};

struct CUmod_st {
  int file;
  void *library;
  std::deque<CUfunc_st> functions;
};

namespace {

constexpr int devices = 2;
constexpr unsigned archs[devices] = {80, 90};
constexpr size_t device_memory = size_t(4) << 30;
constexpr size_t red_zone = 256; // poison on both sides of each allocation, which keeps it aligned

// Ranges maps the start of each allocation to its size.
struct Ranges : std::map<uintptr_t, size_t> {
  bool holds(uintptr_t start, size_t size) const {
    auto after = upper_bound(start);
    if (after == begin()) return false;
    auto [first, length] = *--after;
    return size <= length && start - first <= length - size;
  }

  uintptr_t allocate(size_t size) {
    void *base;
    if (posix_memalign(&base, red_zone, size + 2 * red_zone)) return 0;
    memset(base, standin_poison, size + 2 * red_zone);
    return emplace(uintptr_t(base) + red_zone, size).first->first;
  }

  bool release(uintptr_t start) {
    if (!erase(start)) return false;
    free((void *)(start - red_zone));
    return true;
  }
};

} // namespace

struct CUctx_st {
  int holders = 0;
  CUresult sticky = CUDA_SUCCESS;
  std::string why;
  size_t used = 0;
  Ranges memory, pinned;
  std::set<CUstream> streams;
  std::set<CUevent> events;
  std::set<CUmodule> modules;
  std::set<CUfunction> functions;
};

namespace {

std::mutex lock;
bool started;
CUctx_st *const contexts = new CUctx_st[devices];
thread_local CUcontext current;
thread_local char last_error[256];

CUresult fail(CUresult result, const char *why) {
  snprintf(last_error, sizeof last_error, "%s", why);
  return result;
}

#define REQUIRE(condition, code, why) \
  if (!(condition)) return fail(CUDA_ERROR_##code, why)
#define TRY(call) \
  if (CUresult result = call) return result
#define WITH_DRIVER()            \
  std::lock_guard hold(lock);    \
  REQUIRE(started, NOT_INITIALIZED, "cuInit was not called")
#define WITH_DEVICE(id) \
  WITH_DRIVER();        \
  REQUIRE(id >= 0 && id < devices, INVALID_DEVICE, "no such device")
#define WITH_CONTEXT()                                                                       \
  WITH_DRIVER();                                                                             \
  REQUIRE(current && current->holders, INVALID_CONTEXT, "no context is current on this thread"); \
  if (current->sticky) return fail(current->sticky, current->why.c_str())
#define OWNED(kind, handle) \
  REQUIRE(current->kind.count(handle), INVALID_HANDLE, "the " #handle " is not of the current context")

CUresult run_until(CUstream stream, size_t position) {
  while (stream->done < position) {
    auto work = std::move(stream->work.front());
    stream->work.pop_front();
    stream->done++;
    if ((current->sticky = work())) {
      current->why = last_error;
      return current->sticky;
    }
  }
  return CUDA_SUCCESS;
}

size_t end_of(CUstream stream) { return stream->done + stream->work.size(); }

// enqueue checks work now, and again when it runs, in case its memory was freed meanwhile.
CUresult enqueue(CUstream stream, std::function<CUresult()> check, std::function<CUresult()> work) {
  OWNED(streams, stream);
  TRY(check());
  stream->work.push_back([=] {
    REQUIRE(!check(), ILLEGAL_ADDRESS, "queued work uses something that was freed");
    return work();
  });
  return CUDA_SUCCESS;
}

CUresult check_range(bool on_device, uintptr_t start, size_t size) {
  if (on_device) {
    REQUIRE(current->memory.holds(start, size), INVALID_VALUE, "the range is outside this context's allocations");
  } else {
    REQUIRE(current->pinned.holds(start, size), INVALID_VALUE, "an asynchronous copy uses unpinned memory");
  }
  return CUDA_SUCCESS;
}

CUresult copy(uintptr_t dst, bool to_device, uintptr_t src, bool from_device, size_t size, CUstream stream) {
  WITH_CONTEXT();
  auto check = [=] {
    TRY(check_range(to_device, dst, size));
    return check_range(from_device, src, size);
  };
  return enqueue(stream, check, [=] { return memcpy((void *)dst, (void *)src, size), CUDA_SUCCESS; });
}

bool red_zones_intact(uintptr_t start) {
  auto before = (const unsigned char *)start - red_zone, after = (const unsigned char *)start + current->memory[start];
  for (size_t i = 0; i < red_zone; i++)
    if (before[i] != standin_poison || after[i] != standin_poison) return false;
  return true;
}

} // namespace

CUresult cuInit(unsigned flags) {
  std::lock_guard hold(lock);
  REQUIRE(flags == 0, INVALID_VALUE, "flags must be 0");
  return started = true, CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) { return *version = 12090, CUDA_SUCCESS; }

// The text is that of this thread's last failure, which says more than the code does.
CUresult cuGetErrorString(CUresult, const char **text) { return *text = last_error, CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int *count) {
  WITH_DRIVER();
  return *count = devices, CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *id, int index) {
  WITH_DEVICE(index);
  return *id = index, CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice id) {
  WITH_DEVICE(id);
  return snprintf(name, room, "Stand-in sm_%u", archs[id]), CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *size, CUdevice id) {
  WITH_DEVICE(id);
  return *size = device_memory, CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute what, CUdevice id) {
  WITH_DEVICE(id);
  switch (what) {
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = fibers::max_threads; break;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 2; break;
  case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID: *value = 0xfffe; break;
  case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: *value = 0x1a + id; break;
  case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID: *value = 0; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = archs[id] / 10; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = archs[id] % 10; break;
  default: return fail(CUDA_ERROR_NOT_SUPPORTED, "the stand-in lacks this attribute");
  }
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice id) {
  WITH_DEVICE(id);
  return (*context = &contexts[id])->holders++, CUDA_SUCCESS;
}

// A program need not clean up before the last release, but the binding means to.
CUresult cuDevicePrimaryCtxRelease(CUdevice id) {
  WITH_DEVICE(id);
  CUctx_st &c = contexts[id];
  REQUIRE(c.holders, INVALID_CONTEXT, "the context was not retained");
  size_t left = c.memory.size() + c.pinned.size() + c.streams.size() + c.events.size() + c.modules.size();
  REQUIRE(--c.holders || c.sticky || !left, ILLEGAL_STATE, "something in the context was never freed");
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  WITH_DRIVER();
  bool known = context >= contexts && context < contexts + devices && context->holders;
  REQUIRE(!context || known, INVALID_CONTEXT, "no such context");
  return current = context, CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  WITH_CONTEXT();
  for (CUstream stream : current->streams) TRY(run_until(stream, end_of(stream)));
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  WITH_CONTEXT();
  return *free = device_memory - current->used, *total = device_memory, CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  WITH_CONTEXT();
  REQUIRE(size, INVALID_VALUE, "an allocation of no bytes");
  REQUIRE(size <= device_memory - current->used && (*address = current->memory.allocate(size)), OUT_OF_MEMORY, "out of memory");
  return current->used += size, CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  WITH_CONTEXT();
  OWNED(memory, address);
  current->used -= current->memory[address];
  return current->memory.release(address), CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **start, size_t size, unsigned) {
  WITH_CONTEXT();
  REQUIRE(*start = (void *)current->pinned.allocate(size), OUT_OF_MEMORY, "out of memory");
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *start) {
  WITH_CONTEXT();
  REQUIRE(current->pinned.release(uintptr_t(start)), INVALID_VALUE, "the memory is not pinned");
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t size, CUstream stream) {
  return copy(dst, true, uintptr_t(src), false, size, stream);
}

CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t size, CUstream stream) {
  return copy(uintptr_t(dst), false, src, true, size, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream) {
  return copy(dst, true, src, true, size, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr dst, unsigned word, size_t words, CUstream stream) {
  WITH_CONTEXT();
  REQUIRE(dst % sizeof word == 0, INVALID_VALUE, "the address is not aligned");
  return enqueue(stream, [=] { return check_range(true, dst, words * sizeof word); }, [=] {
    for (size_t i = 0; i < words; i++) ((unsigned *)dst)[i] = word;
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  WITH_CONTEXT();
  standin_cubin head;
  memcpy(&head, image, sizeof head);
  REQUIRE(head.magic == standin_magic, INVALID_IMAGE, "not a cubin of the stand-in");
  REQUIRE(head.arch == archs[current - contexts], NO_BINARY_FOR_GPU, "the cubin is for another architecture");
  // The loader knows libraries by name, so the file stays open for as long as this one is loaded.
  int file = memfd_create("cubin", MFD_CLOEXEC);
  bool written = write(file, (const char *)image + sizeof head, head.size) == ssize_t(head.size);
  void *library = written ? dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW) : nullptr;
  if (!library) return close(file), fail(CUDA_ERROR_INVALID_IMAGE, written ? dlerror() : "cannot write the cubin");
  return current->modules.insert(*module = new CUmod_st{file, library, {}}), CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  WITH_CONTEXT();
  OWNED(modules, module);
  for (CUfunc_st &function : module->functions) current->functions.erase(&function);
  current->modules.erase(module);
  dlclose(module->library);
  close(module->file);
  return delete module, CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  WITH_CONTEXT();
  OWNED(modules, module);
  auto kernel = (const standin_kernel *)dlsym(module->library, (std::string("standin_kernel_") + name).c_str());
  REQUIRE(kernel, NOT_FOUND, "no such kernel");
  module->functions.push_back({name, (standin_globals *)dlsym(module->library, "standin_module"), kernel});
  return current->functions.insert(*function = &module->functions.back()), CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
  WITH_CONTEXT();
  OWNED(functions, function);
  REQUIRE(index < function->kernel->count, INVALID_VALUE, "no such parameter");
  *offset = 0; // parameters have no common layout here
  return *size = function->kernel->sizes[index], CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads,
                        unsigned y, unsigned z, unsigned shared, CUstream stream, void **params, void **extra) {
  WITH_CONTEXT();
  OWNED(functions, function);
  REQUIRE(grid_y == 1 && grid_z == 1 && y == 1 && z == 1 && !shared && !extra, NOT_SUPPORTED,
          "the stand-in has one dimension and static shared memory only");
  REQUIRE(blocks && blocks <= INT32_MAX && threads && threads <= fibers::max_threads, INVALID_VALUE, "bad size of grid or block");
  std::vector<std::vector<char>> values;
  std::vector<uintptr_t> buffers;
  for (unsigned i = 0; i < function->kernel->count; i++) {
    auto &value = values.emplace_back((char *)params[i], (char *)params[i] + function->kernel->sizes[i]);
    if (value.size() != sizeof(uintptr_t)) continue;
    uintptr_t address = *(uintptr_t *)value.data();
    if (current->memory.count(address)) buffers.push_back(address);
  }
  auto check = [=] {
    OWNED(functions, function);
    for (uintptr_t buffer : buffers) OWNED(memory, buffer);
    return CUDA_SUCCESS;
  };
  return enqueue(stream, check, [=] {
    std::vector<void *> pointers;
    for (auto &value : values) pointers.push_back((void *)value.data());
    const char *fault = fibers::run_grid(*function->globals, *function->kernel, pointers.data(), blocks, threads);
    REQUIRE(!fault, LAUNCH_FAILED, (function->name + ": " + fault).c_str());
    for (uintptr_t buffer : buffers)
      REQUIRE(red_zones_intact(buffer), ILLEGAL_ADDRESS, (function->name + ": a write outside a buffer").c_str());
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  WITH_CONTEXT();
  return current->streams.insert(*stream = new CUstream_st), CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  WITH_CONTEXT();
  OWNED(streams, stream);
  return run_until(stream, end_of(stream));
}

CUresult cuStreamDestroy(CUstream stream) {
  WITH_CONTEXT();
  OWNED(streams, stream);
  TRY(run_until(stream, end_of(stream)));
  for (CUevent event : current->events)
    if (event->stream == stream) event->stream = nullptr;
  return current->streams.erase(stream), delete stream, CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned) {
  WITH_CONTEXT();
  return current->events.insert(*event = new CUevent_st), CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  WITH_CONTEXT();
  OWNED(events, event);
  OWNED(streams, stream);
  return *event = {stream, end_of(stream)}, CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  WITH_CONTEXT();
  OWNED(events, event);
  return event->stream ? run_until(event->stream, event->position) : CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  WITH_CONTEXT();
  OWNED(events, event);
  return current->events.erase(event), delete event, CUDA_SUCCESS;
}
