#pragma once

#include "driver.h"

namespace layer {

// Each of these wraps some functions of `table` in others that play an odd driver.

/// What platforms and devices say about themselves.
void play_devices(cl_icd_dispatch& table);
/// Refused allocations.
void play_memory(cl_icd_dispatch& table);
/// Launches that hang, are slow or never run.
void play_launches(cl_icd_dispatch& table);
/// Lazy queues and strict events.
void play_queues(cl_icd_dispatch& table);
/// Calls that fail, and the log of all calls.
void play_faults(cl_icd_dispatch& table);

/// Counts a call on an affected device, and says whether it is one that should fail.
bool is_turn_to_fail(const char* call, cl_context context);

/// Runs all that is queued in a context to its end.
void drain(cl_context context);

}  // namespace layer
