// A requester for `flood --requester`: a CUDA kernel posts to the ring, and checks the answers.
#include "flood.h"

#include <cuda/atomic>
#include <err.h>
#include <stdlib.h>
#include <string.h>

namespace {

constexpr unsigned threads = 128;
constexpr long long patience_cycles = 10'000'000'000; // A dead host must not hang the GPU.

using shared_index = cuda::atomic_ref<uint32_t, cuda::thread_scope_system>;

struct ring {
  nudge_ring_header *header;
  nudge_request *slots;
  const unsigned char *arena;
};

// Every thread of the block posts one request, and gets its result.
__device__ int64_t ask(ring ring, uint32_t &head, nudge_request request) {
  nudge_request *slot = &ring.slots[(head + threadIdx.x) % SLOTS];
  *slot = request;
  head += threads;
  __threadfence_system();
  __syncthreads();
  if (threadIdx.x == 0) {
    shared_index(ring.header->head).store(head, cuda::memory_order_release);
    const long long begun = clock64();
    while (shared_index(ring.header->tail).load(cuda::memory_order_acquire) != head)
      if (clock64() - begun > patience_cycles)
        __trap();
  }
  __syncthreads();
  return *static_cast<volatile int64_t *>(&slot->result);
}

__global__ void flood(ring ring, uint32_t head, unsigned *mistakes) {
  const uint64_t block = (head + threadIdx.x) % FILE_BLOCKS;
  const int64_t place = ask(ring, head, {NUDGE_REQUEST_ALLOCATE, 0, BLOCK_BYTES});
  const uint64_t at = place < 0 ? 0 : place;
  bool right = place >= 0;
  right &=
      ask(ring, head, {NUDGE_REQUEST_READ, 0, block * BLOCK_BYTES, BLOCK_BYTES, at}) == BLOCK_BYTES;
  right &= static_cast<const volatile unsigned char *>(ring.arena)[at] == block;
  right &= ask(ring, head, {NUDGE_REQUEST_FREE, 0, at}) == 0;
  right &= ask(ring, head, {NUDGE_REQUEST_SIGNAL, 0, FLOOD_SIGNAL}) == 0;
  if (!right)
    *mistakes = 1;
}

void check(cudaError_t error, const char *what) {
  if (error != cudaSuccess)
    errx(1, "%s: %s", what, cudaGetErrorString(error));
}

template <class T> T *on_device(T *pointer) {
  void *result;
  check(cudaHostGetDevicePointer(&result, pointer, 0), "mapping the ring");
  return static_cast<T *>(result);
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2 || strcmp(argv[1], "--help") == 0)
    errx(2, "usage: flood --requester %s", argv[0]);
  nudge_requester requester;
  if (const int error = nudge_requester_open(&requester, atoi(argv[1])))
    errx(1, "opening the ring: %s", strerror(-error));
  check(cudaHostRegister(requester.header, requester.mapped_bytes, cudaHostRegisterMapped),
        "pinning the ring");
  const ring ring = {on_device(requester.header), on_device(requester.slots),
                     reinterpret_cast<unsigned char *>(on_device(requester.arena))};
  unsigned *mistakes;
  check(cudaMallocHost(&mistakes, sizeof *mistakes), "allocating");
  // Kernels are short, so that the flood stops when the host stops this process.
  for (*mistakes = 0; !*mistakes;) {
    flood<<<1, threads>>>(ring, requester.header->head, mistakes);
    check(cudaGetLastError(), "starting the kernel");
    check(cudaDeviceSynchronize(), "running the kernel");
  }
  errx(1, "the host gave a wrong answer");
}
