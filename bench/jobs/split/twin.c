// Preloaded, it lists a platform's only GPU twice. Each listing then gets a context of its own.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

enum { type_gpu = 1 << 2 };

int clGetDeviceIDs(void* platform, uint64_t type, unsigned room, void** devices, unsigned* count) {
  int (*real)(void*, uint64_t, unsigned, void**, unsigned*) = dlsym(RTLD_NEXT, "clGetDeviceIDs");
  void* gpu = NULL;
  unsigned gpus = 0;
  if (!(type & type_gpu) || real(platform, type_gpu, 1, &gpu, &gpus) != 0 || gpus != 1)
    return real(platform, type, room, devices, count);
  for (unsigned i = 0; i < room && i < 2; i++) devices[i] = gpu;
  if (count) *count = 2;
  return 0;
}
