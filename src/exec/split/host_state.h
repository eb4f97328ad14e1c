#pragma once

#include <map>
#include <span>

#include "exec/prepare/device_job.h"

// A job's buffers in the host's memory, where a state of any size fits.
namespace clyoke::exec::split {

using HostState = std::map<job::BufferPart, Bytes>;

Bytes content_of(const Filling& filling);
/// What a buffer holds before any kernel: its file's content, or its `fill` and `set`.
Bytes first_content(const DeviceJob& job, const job::BufferPart& part);

/// Runs one launch on the job's device, in as many pieces as its memory makes necessary, and waits.
/// Bytes that others hold too are copied before they are changed.
void run_from_host(const DeviceJob& job, const ReadyKernel& kernel, const job::Scope& scope,
                   HostState& state);

/// An `Overrides::set_up_elsewhere` that leaves the buffers in `state`.
WindowMap set_up_on_host(const DeviceJob& job, std::span<const ReadyKernel> setup,
                         job::Scope& scope, HostState& state);

/// How many times too large those windows are for the device, which is at most 1 if they fit.
double memory_load(const std::map<job::BufferPart, schedule::Range>& windows,
                   const device::Info& device);

}  // namespace clyoke::exec::split
