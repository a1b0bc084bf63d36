#include "tests/gpu/standin.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <numeric>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

using Work = std::vector<std::function<void()>>;

struct CUstream_st {
    Work queued, captured;
    bool capturing = false, spoilt = false;
};

struct CUgraph_st {
    Work work;
};

struct CUgraphExec_st {
    Work work;
};

namespace {

const size_t page = 4096;

struct Allocation {
    char *pages;
    size_t page_bytes, bytes;
};

struct State {
    std::map<const char *, Allocation> memory;
    std::vector<CUstream_st *> streams;
    int device = -1;
    long objects = 0, graphs = 0, waits = 0, allocations = 0;
    cudaError_t sticky = cudaSuccess;
    bool doomed = false;

    ~State() {
        const char *path = getenv("STANDIN_LOG");
        FILE *log = path && device >= 0 ? fopen(path, "a") : nullptr;
        long leaks = objects + (long)memory.size() + (long)streams.size();
        if (log) {
            fprintf(log,
                    "{\"device\": %d, \"worker\": %ld, \"graphs\": %ld, \"waits\": %ld, \"leaks\": %ld, "
                    "\"allocations\": %ld}\n",
                    device, standin_setting("NAS_WORKER", -1), graphs, waits, leaks, allocations);
            fclose(log);
        }
        standin_require(!leaks || sticky, "device memory, a stream, a graph, a handle or a descriptor has leaked");
    }
} state;

std::vector<int> visible_devices() {
    std::vector<int> devices(standin_setting("STANDIN_GPUS", 2));
    std::iota(devices.begin(), devices.end(), 0);
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    if (!list)
        return devices;
    std::vector<int> picked;
    std::istringstream words(list);
    for (int number; words >> number && number >= 0 && number < (int)devices.size(); words.ignore())
        picked.push_back(number);
    return picked;
}

void protect_memory(int protection) {
    for (auto &[pointer, allocation] : state.memory)
        mprotect(allocation.pages, allocation.page_bytes, protection);
}

/* What is forbidden during a capture spoils it. */
cudaError_t refuse_in_capture() {
    for (CUstream_st *stream : state.streams)
        stream->spoilt |= stream->capturing;
    return standin_is_capturing() ? cudaErrorStreamCaptureUnsupported : state.sticky;
}

cudaError_t drain(CUstream_st *stream) {
    if (cudaError_t status = refuse_in_capture())
        return status;
    state.waits++;
    protect_memory(PROT_READ | PROT_WRITE);
    for (auto &work : stream->queued)
        work();
    protect_memory(PROT_NONE);
    stream->queued.clear();
    return state.sticky = state.doomed ? cudaErrorIllegalAddress : cudaSuccess;
}

size_t total_bytes() {
    return (size_t)standin_setting("STANDIN_GPU_BYTES", 16L << 30);
}

} // namespace

void standin_abort(const char *complaint) {
    fprintf(stderr, "stand-in: %s\n", complaint);
    abort();
}

void standin_require(bool condition, const char *complaint) {
    if (!condition)
        standin_abort(complaint);
}

long standin_setting(const char *name, long fallback) {
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : fallback;
}

void standin_check_range(const void *pointer, size_t bytes) {
    const char *start = static_cast<const char *>(pointer);
    auto after = state.memory.upper_bound(start);
    standin_require(after != state.memory.begin() &&
                        start + bytes <= std::prev(after)->first + std::prev(after)->second.bytes,
                    "a range is not device memory");
}

cudaError_t standin_queue(cudaStream_t stream, std::function<void()> work) {
    standin_require(std::count(state.streams.begin(), state.streams.end(), stream),
                    "work on the default stream, or on a destroyed one");
    if (!state.sticky)
        (stream->capturing ? stream->captured : stream->queued).push_back(std::move(work));
    return state.sticky;
}

bool standin_is_capturing() {
    return std::any_of(state.streams.begin(), state.streams.end(),
                       [](CUstream_st *stream) { return stream->capturing; });
}

bool standin_multiplies_wrongly() {
    return standin_setting("STANDIN_WRONG", -1) == state.device;
}

void standin_count_object(int change) {
    state.objects += change;
}

const char *cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorMemoryAllocation ? "out of memory"
           : status == cudaErrorIllegalAddress ? "an illegal memory access"
                                               : "an error of the stand-in";
}

cudaError_t cudaGetLastError() {
    return state.sticky;
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = (int)standin_setting("STANDIN_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (standin_setting("STANDIN_DRIVER", CUDART_VERSION) / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    *count = (int)visible_devices().size();
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int index) {
    *properties = {};
    snprintf(properties->name, sizeof properties->name, "stand-in");
    properties->totalGlobalMem = total_bytes();
    properties->multiProcessorCount = (int)standin_setting("STANDIN_MULTIPROCESSORS", 80);
    properties->major = 8;
    properties->uuid.bytes[15] = (char)visible_devices().at(index);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    if (attribute == cudaDevAttrComputeMode)
        *value = standin_setting("STANDIN_EXCLUSIVE", 0) ? cudaComputeModeExclusiveProcess : cudaComputeModeDefault;
    else
        *value = (int)standin_setting("STANDIN_MPS", 0);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int index) {
    if (index < 0 || index >= (int)visible_devices().size())
        return cudaErrorInvalidDevice;
    state.device = visible_devices()[index];
    return state.sticky;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total) {
    *free_bytes = *total = total_bytes();
    for (auto &[pointer, allocation] : state.memory)
        *free_bytes -= std::min(*free_bytes, allocation.bytes);
    return state.sticky;
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
    if (cudaError_t status = refuse_in_capture())
        return status;
    if (!state.memory.empty() && bytes > (size_t)standin_setting("STANDIN_MEMORY", 1L << 32))
        return cudaErrorMemoryAllocation;
    size_t aligned = (bytes + 255) / 256 * 256, page_bytes = (aligned + page - 1) / page * page;
    char *pages =
        static_cast<char *>(mmap(nullptr, page_bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + page;
    mprotect(pages, page_bytes, PROT_WRITE);
    /* cuBLAS's workspace is large and never touched here. */
    memset(pages, 0xff, bytes >= 32 << 20 ? 1 << 20 : page_bytes);
    mprotect(pages, page_bytes, PROT_NONE);
    state.allocations++;
    *pointer = pages + page_bytes - aligned;
    state.memory[static_cast<char *>(*pointer)] = {pages, page_bytes, bytes};
    return cudaSuccess;
}

cudaError_t cudaFree(void *pointer) {
    if (cudaError_t status = cudaDeviceSynchronize())
        return status;
    auto found = state.memory.find(static_cast<char *>(pointer));
    standin_require(found != state.memory.end(), "cudaFree of what is not allocated");
    munmap(found->second.pages - page, found->second.page_bytes + 2 * page);
    state.memory.erase(found);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    standin_require(kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToHost, "a copy of another kind");
    standin_require(!standin_is_capturing(), "a host pointer in a graph");
    standin_check_range(kind == cudaMemcpyHostToDevice ? to : from, bytes);
    return standin_queue(stream, [=] { memcpy(to, from, bytes); });
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) {
    standin_check_range(to, bytes);
    return standin_queue(stream, [=] { memset(to, value, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    standin_require(state.device >= 0, "a stream before cudaSetDevice");
    state.streams.push_back(*stream = new CUstream_st);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    state.streams.erase(std::find(state.streams.begin(), state.streams.end(), stream));
    delete stream;
    return state.sticky;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return drain(stream);
}

cudaError_t cudaDeviceSynchronize() {
    for (CUstream_st *stream : state.streams)
        if (cudaError_t status = drain(stream))
            return status;
    return state.sticky;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    standin_require(mode == cudaStreamCaptureModeThreadLocal && !stream->capturing,
                    "a capture in another mode, or inside one");
    stream->capturing = !state.sticky;
    stream->spoilt = standin_setting("STANDIN_NO_CAPTURE", 0);
    return state.sticky;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
    *graph = stream->spoilt ? nullptr : new CUgraph_st{stream->captured};
    state.objects += *graph != nullptr;
    stream->captured.clear();
    stream->capturing = false;
    return *graph ? cudaSuccess : cudaErrorStreamCaptureInvalidated;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count) {
    standin_require(!nodes, "a graph is asked for more than the count of its nodes");
    *count = graph->work.size();
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *instance, cudaGraph_t graph, unsigned long long) {
    *instance = new CUgraphExec_st{graph->work};
    state.objects++;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
    const char *marker = getenv("STANDIN_STICKY");
    if (++state.graphs == 40 && marker)
        state.doomed = close(open(marker, O_CREAT | O_EXCL | O_WRONLY, 0600)) == 0;
    return standin_queue(stream, [work = instance->work] {
        for (auto &node : work)
            node();
    });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    state.objects--;
    return state.sticky;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
    delete instance;
    state.objects--;
    return state.sticky;
}
