#include "analyze/workload.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "clyoke/error.h"
#include "exec/iterate/sweep.h"
#include "exec/prepare/compile.h"
#include "exec/prepare/load.h"
#include "exec/stream/planning.h"
#include "io/file/input_file.h"
#include "job/options.h"
#include "job/shapes.h"

namespace clyoke::analyze {
namespace {

const job::Buffer* piped_buffer(const job::Plan& plan) {
  const auto is_pipe = [](const std::string& file) {
    return io::kind_of_input(file) == io::PathKind::pipe;
  };
  const auto found = std::ranges::find_if(
      plan.buffers, [&](const job::Buffer& it) { return std::ranges::any_of(it.files, is_pipe); });
  return found != plan.buffers.end() ? &*found : nullptr;
}

void refuse_pipes(const job::Plan& plan) {
  const job::Buffer* piped = piped_buffer(plan);
  if (piped == nullptr) return;
  throw Error(
      ErrorKind::input,
      "'" + piped->name() +
          "' comes from a pipe, which cannot be read again; save its first records to a file");
}

}  // namespace

Workload::Workload(std::shared_ptr<const job::Spec> spec, RunOptions options,
                   exec::Resources& resources, const std::shared_ptr<Interrupt>& interrupt,
                   Pipes pipes)
    : resources_(resources),
      interrupt_(interrupt),
      memory_(options),
      context_{.pool = resources.pool,
               .interrupt = interrupt,
               .borrowed_buffers = memory_.borrowed_buffers()} {
  job::check_options(*spec, options);
  resources.open_early();
  spec = exec::completed(spec, options, resources, *interrupt);
  if (!options.sweep.empty()) {
    // A sweep insists on a folder, though nothing will be written.
    options.outputs = {{"", "./"}};
    options = exec::Sweep(options).options_of(0);
  }
  options.probes.clear();
  options.snapshot_every.reset();
  job::Plan plan = job::make_plan(spec, options);
  if (pipes == Pipes::refused) refuse_pipes(plan);
  plan_ = exec::load_buffers(std::move(plan), resources.largest_allocation(), context_);
  if (!spec->is_stream()) return;

  source_ = exec::open_source(*plan_, context_);
  job::check_requirements(*spec, plan_->scope);
  exec::settle_cut(*plan_, *source_, resources, *interrupt);
  results_ = exec::describe_results(*plan_, source_->file_shape);
  if (wait_for_cut(0, 1) == 0) {
    throw Error(ErrorKind::input, "the input is empty, so there is nothing to try the job on");
  }
}

std::unique_ptr<Workload> Workload::with(RunOptions options) const {
  return std::make_unique<Workload>(plan_->spec, std::move(options), resources_, interrupt_,
                                    Pipes::refused);
}

bool Workload::reads_pipe() const {
  return piped_buffer(*plan_) != nullptr;
}

void Workload::coarsen_cut(std::uint64_t factor) {
  job::Cut& cut = plan_->cut;
  const std::uint64_t multiple = std::lcm(cut.multiple, factor);
  const bool follows_groups = cut.how == job::Cutting::rebased || cut.how == job::Cutting::shifted;
  if (!follows_groups || multiple > cut.most_records / 4) return;
  cut.multiple = multiple;
  if (cut.margin && cut.how == job::Cutting::shifted) *cut.margin += multiple;
  source_->adopt(*plan_, resources_.largest_allocation());
}

void Workload::make_whole(const std::string& reason) {
  exec::settle_whole(*plan_, reason, *source_, resources_, *context_.interrupt);
  results_ = exec::describe_results(*plan_, source_->file_shape);
}

bool Workload::streams_bytes() const {
  return buffer(plan_->first_input()).content == job::Content::bytes;
}

double Workload::record_bytes() const {
  const job::Buffer& input = buffer(plan_->first_input());
  const std::uint64_t unit =
      job::named_size(plan_->scope, input.name() + "_width") * input.element_size;
  return static_cast<double>(unit) * source_->units_per_record();
}

std::uint64_t Workload::wait_for_cut(std::uint64_t begin, std::uint64_t records) {
  while (true) {
    const io::Extent extent = source_->extent();
    if (const auto end = source_->cut_records({begin, extent.ready}, extent.complete, records)) {
      return *end;
    }
    context_.interrupt->throw_if_raised();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

Sample Workload::sample(std::uint64_t size, const std::vector<std::uint64_t>& chunk_sizes) {
  if (!is_stream()) return {.size = size};
  exec::LoadRequest request{device::allocate_pages, [](const exec::ChunkSize&) { return true; }};
  Sample sample;
  std::uint64_t position = 0;
  while (sample.size < size) {
    const std::uint64_t wanted =
        chunk_sizes[std::min(sample.chunks.size(), chunk_sizes.size() - 1)];
    const std::uint64_t end = wait_for_cut(position, std::min(wanted, size - sample.size));
    if (end == position) break;
    request.lines = source_->locate({position, end});
    sample.chunks.push_back(source_->load({position, end}, request));
    sample.size += sample.chunks.back().size.count;
    position = end;
  }
  const io::Extent extent = source_->extent();
  sample.is_whole = sample.size < size || (extent.complete && extent.ready == position);
  return sample;
}

}  // namespace clyoke::analyze
