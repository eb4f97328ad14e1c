#pragma once

#include <cstddef>

#include "compiler/fusion.h"

// The OpenCL C with which the members of a fused kernel find each other and meet.
namespace clyoke::compiler {

/// As in `compiler/fusion.h`.
inline constexpr const char* fusion_types = R"(
typedef struct { ulong first_step; uint steps, members, first_check, check_every; } clyoke_launch;
typedef struct { uint steps_done, started, members, last_step, gap[28], arrivals; } clyoke_status;
typedef struct { ulong from_offset, to_stride, bytes; } clyoke_copy_plan;
)";
static_assert(sizeof(FusedLaunch) == 8 + 4 * 4 && sizeof(CopyPlan) == 3UL * 8);
static_assert(offsetof(FusedStatus, arrivals) == 32UL * 4);

/// A group that has started keeps running, but OpenCL may hold the others back until it ends. So
/// the first to lose patience closes the list, and later ones leave. This is occupancy discovery,
/// from Sorensen et al., "Portable inter-workgroup barrier synchronisation for GPUs" (2016).
inline constexpr const char* enrol_code = R"(
static uint2 clyoke_enrol(volatile global clyoke_status* status, uint wanted) {
  const uint rank = atomic_inc(&status->started);
  if (rank >= wanted) return (uint2)(rank, 0);
  uint members;
  for (uint tries = 0; (members = status->members) == 0; ++tries) {
    const uint started = status->started;
    if (started >= wanted || tries > CLYOKE_PATIENCE)
      atomic_cmpxchg(&status->members, 0, min(started, wanted));
    CLYOKE_PAUSE;
  }
  return (uint2)(rank, members);
}
)";

/// Its threads can be put aside at any time, and each meeting then takes a time slice. So a member
/// that has waited for some tens of milliseconds in all ends the launch.
inline constexpr const char* cpu_meeting_code = R"(
#ifdef __x86_64__
#define CLYOKE_PAUSE __builtin_ia32_pause()
#else
#define CLYOKE_PAUSE
#endif
#define CLYOKE_PATIENCE 30000
#define CLYOKE_ENROL const uint2 seat = clyoke_enrol(status, launch.members); ulong waited = 0;
#define CLYOKE_MEET if (members > 1) { \
    target += members; \
    __atomic_thread_fence(__ATOMIC_RELEASE); \
    atomic_inc(&status->arrivals); \
    for (; (int)(status->arrivals - target) < 0; ++waited) CLYOKE_PAUSE; \
    __atomic_thread_fence(__ATOMIC_ACQUIRE); \
  }
#define CLYOKE_END_STEP if (waited > 1000000) atomic_cmpxchg(&status->last_step, 0, done + 1); \
  CLYOKE_MEET \
  if (members > 1 && status->last_step == done + 1) steps = done + 1;
static void clyoke_copy(global const uchar* from, global uchar* to, ulong bytes, uint rank, uint members) {
  const ulong share = (bytes / members + 64) / 64 * 64, end = min(bytes, (rank + 1) * share);
  for (ulong k = rank * share; k < end; ++k) to[k] = from[k];
}
)";

inline constexpr const char* gpu_meeting_code = R"(
#define CLYOKE_PAUSE
#define CLYOKE_PATIENCE 200
#define CLYOKE_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#define CLYOKE_ENROL local uint2 shared_seat; \
  if (get_local_id(0) == 0) shared_seat = clyoke_enrol(status, launch.members); \
  CLYOKE_BARRIER \
  const uint2 seat = shared_seat;
#define CLYOKE_MEET CLYOKE_BARRIER \
  target += members; \
  if (get_local_id(0) == 0 && members > 1) clyoke_arrive(&status->arrivals, target); \
  CLYOKE_BARRIER
#define CLYOKE_END_STEP CLYOKE_MEET
static void clyoke_copy(global const uchar* from, global uchar* to, ulong bytes, uint rank, uint members) {
  const ulong first = (members - 1 - rank) * get_local_size(0) + get_local_id(0);
  const ulong stride = members * get_local_size(0);
  if (((ulong)from | (ulong)to | bytes) % 4 == 0) {
    for (ulong k = first; k < bytes / 4; k += stride)
      ((global clyoke_word*)to)[k] = ((global const clyoke_word*)from)[k];
  } else {
    for (ulong k = first; k < bytes; k += stride) to[k] = from[k];
  }
}
)";

/// The acquiring load also empties the multiprocessor's cache.
inline constexpr const char* ptx_arrival_code = R"(
typedef uint __attribute__((may_alias)) clyoke_word;
static void clyoke_arrive(volatile global uint* arrivals, uint target) {
  uint seen;
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" :: "l"(arrivals) : "memory");
  do asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(arrivals) : "memory");
  while ((int)(seen - target) < 0);
}
)";

/// Only for a device whose caches are coherent.
inline constexpr const char* plain_arrival_code = R"(
typedef uint __attribute__((may_alias)) clyoke_word;
static void clyoke_arrive(volatile global uint* arrivals, uint target) {
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_inc(arrivals);
  while ((int)(*arrivals - target) < 0) {}
  mem_fence(CLK_GLOBAL_MEM_FENCE);
}
)";

}  // namespace clyoke::compiler
