#include "analyze/trial.h"

#include <algorithm>

#include "exec/reduce/total.h"

namespace clyoke::analyze {
namespace {

/// Reading guard zones takes far longer than a small step, so later steps are watched in passing.
constexpr std::uint64_t steps_watched = 16;
constexpr std::uint64_t most_steps_queued = 256;

Answer empty_answer(const exec::Result& result, const job::BufferPart& part, Scalar precision) {
  const io::Field& column = result.column;
  return {column.name, part, column.type, precision, !result.rows, column.values, column.is_text};
}

void append(Answer& answer, const Column& column) {
  if (answer.is_text) {
    for (std::size_t row = 0; row < column.spans.view<LineSpan>().size(); ++row) {
      answer.lines.emplace_back(column.text(row));
    }
    return;
  }
  const auto bytes = column.values.view();
  answer.bytes.insert(answer.bytes.end(), bytes.begin(), bytes.end());
}

Answers saved_answers(const exec::DeviceJob& job, const exec::HostCopies& copies) {
  Answers answers;
  for (const auto& [index, copy] : copies) {
    const job::Buffer& saved = job.plan().buffers[index];
    const exec::Result result = exec::whole_result(saved, job.shape(index));
    append(answers.emplace_back(empty_answer(result, {index}, saved.type.scalar)),
           exec::packed_column(saved, result.column, {copy, job.bytes_in(index)}));
  }
  return answers;
}

std::uint64_t widest_fixed_range(const exec::DeviceJob& job) {
  if (job.plan().cut.how != job::Cutting::for_chunks) return 0;
  const auto is_fixed = [&](const job::Expression& size) { return size.is_known(job.scope()); };
  std::uint64_t widest = 0;
  for (const exec::ReadyKernel& kernel : job.run_kernels()) {
    const std::vector<job::Expression>& sizes = kernel.bound().spec->global;
    if (!std::ranges::all_of(sizes, is_fixed)) continue;
    std::uint64_t items = 1;
    for (const job::Expression& size : sizes) items *= size.size(job.scope());
    widest = std::max(widest, items);
  }
  return widest;
}

}  // namespace

bool starts_as_zeros(const job::Buffer& output) {
  return output.role() == job::Role::output && !output.spec->fill &&
         (!output.spec->no_init || output.content == job::Content::structs);
}

Trial::Trial(const Workload& workload, std::shared_ptr<device::Device> device,
             Conditions conditions)
    : workload_(workload),
      device_(std::move(device)),
      conditions_(std::move(conditions)),
      queue_(device_->borrow_queue(workload.is_stream() ? device::QueueMode::timed
                                                        : device::QueueMode::last_only)),
      guards_(*device_, conditions_.poison.value_or(Poison())) {
  set_up();
}

void Trial::set_up() {
  is_watching_ = true;
  const exec::Overrides overrides{conditions_.tuning, conditions_.forced_group, conditions_.checks,
                                  this};
  if (workload_.is_stream()) {
    stream_job_.emplace(device_, workload_.shared_plan(), overrides);
  } else {
    stepper_.emplace(device_, workload_.shared_plan(), overrides);
  }
}

ChunkRules Trial::chunk_rules() const {
  if (!workload_.is_stream()) return {};
  const double units = workload_.units_per_record();
  const schedule::Capacity capacity = job().chunk_costs().capacity(units);
  const auto records = [units](std::uint64_t size) {
    return std::max(static_cast<std::uint64_t>(static_cast<double>(size) / units), 1UL);
  };
  return {records(capacity.traits.first_size), records(capacity.largest), capacity.multiple,
          widest_fixed_range(job())};
}

device::Memory Trial::allocate(device::Queue& queue, const job::BufferPart& part,
                               std::uint64_t size) {
  return conditions_.poison ? guards_.allocate(queue, part, size) : device_->allocate(size);
}

void Trial::before_launch(const exec::Launch& launch) {
  if (!is_watching_) return;
  workload_.context().interrupt->throw_if_raised();
  const job::BoundKernel& bound = launch.kernel.bound();
  if (conditions_.tuning && launch.range.local && !job::fixes_group(bound)) {
    const auto [x, y, z] = *launch.range.local;
    used_tuned_group_ = used_tuned_group_ || x * y * z == conditions_.tuning->group;
  }
  if (conditions_.on_launch) conditions_.on_launch(device_->info(), bound.signature.name);
}

void Trial::after_launch(device::Queue& queue, const exec::Launch& launch) {
  if (!is_watching_) return;
  queue.send().collect();
  if (!conditions_.poison) return;

  const job::BoundKernel& bound = launch.kernel.bound();
  bool was_rounded_up = false;
  for (unsigned i = 0; i < launch.range.dimensions; ++i) {
    was_rounded_up |= launch.range.global[i] > bound.spec->global[i].size(launch.scope);
  }
  for (const job::BufferArgument& argument : launch.kernel.buffer_arguments()) {
    const device::Memory& memory = launch.memory.at(argument.target);
    for (const Overrun& found : guards_.inspect(queue, argument.target, memory)) {
      conditions_.on_stray_write({found, bound.signature.name, was_rounded_up});
    }
  }
}

exec::DeviceChunk Trial::lay_out(const exec::Chunk& chunk) {
  exec::DeviceChunk laid_out(*stream_job_, chunk);
  for (exec::Block& block : laid_out.layout.blocks) {
    if (block.part.part == job::Part::data &&
        starts_as_zeros(workload_.buffer(block.part.buffer))) {
      block.fill.assign(conditions_.poisons_every_output ? 0 : 1, std::byte{0});
    }
  }
  return laid_out;
}

std::uint64_t Trial::next_watched(std::uint64_t step) const {
  return step < steps_watched ? step : std::min(step | (most_steps_queued - 1), most_steps_ - 1);
}

/// A step that is watched has a batch to itself.
std::uint64_t Trial::next_length(std::uint64_t step) {
  return is_timed_ ? most_steps_queued : std::max(next_watched(step) - step, 1UL);
}

std::future<void> Trial::submit(std::shared_ptr<const exec::StepBatch> batch) {
  workload_.context().interrupt->throw_if_raised();
  is_watching_ = !is_timed_ && (batch->is_final || next_watched(batch->begin) == batch->begin);
  exec::run_and_wait(*queue_, [&] { stepper_->enqueue(*queue_, *batch); });
  steps_done_ = batch->end;
  return std::async(std::launch::deferred, [] {});
}

std::shared_ptr<const exec::StepBatch> Trial::run_loop(std::uint64_t most_steps, bool is_timed) {
  if (std::exchange(is_spent_, true)) set_up();
  is_timed_ = is_timed;
  exec::Loop loop(*stepper_);
  loop.stop_after(most_steps);
  if (is_timed) loop.ignore_until();
  most_steps_ = loop.steps();
  std::shared_ptr<const exec::StepBatch> last;
  const auto end = loop.run(*this, nullptr, [&](auto batch) {
    last = std::move(batch);
    // The finish kernels and the saved buffers are no part of the time.
    return !is_timed || last->end < most_steps_;
  });
  return end ? end->last : last;
}

Answers Trial::run(const Sample& sample) {
  if (stepper_) {
    const auto last = run_loop(sample.size, false);
    return saved_answers(job(), last->copies);
  }
  is_watching_ = true;
  const std::vector<exec::Result>& results = workload_.results();
  Answers by_result;
  for (const exec::Result& result : results) {
    const Scalar computed_in = workload_.buffer(result.part.buffer).type.scalar;
    by_result.push_back(empty_answer(
        result, result.part, result.part.part == job::Part::at ? Scalar::i64 : computed_in));
  }

  const auto reducers = exec::make_reducers(workload_.plan(), results);
  std::uint64_t records = 0;
  for (const exec::Chunk& chunk : sample.chunks) {
    exec::DeviceChunk on_device = lay_out(chunk);
    on_device.borrow_results(*workload_.context().pool, true);
    exec::run_and_wait(*queue_, [&] {
      on_device.launch(*queue_);
      on_device.download(*queue_);
    });
    on_device.conclude();
    const RecordBatch batch =
        exec::result_columns(workload_.plan(), results, on_device.chunk, records);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (by_result[i].is_streamed) append(by_result[i], batch.columns[i]);
    }
    for (const auto& reducer : reducers) reducer->combine(batch, records);
    records += batch.rows;
  }

  std::vector<Column> totals(results.size());
  for (const auto& reducer : reducers) reducer->finalize(totals);
  Answers answers;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].is_optional) append(answers.emplace_back(std::move(by_result[i])), totals[i]);
  }
  std::ranges::stable_partition(answers, &Answer::is_streamed);
  return answers;
}

double Trial::time(const Sample& sample) {
  workload_.context().interrupt->throw_if_raised();
  if (stepper_) return run_loop(sample.size, true)->stepping_s;
  is_watching_ = false;
  std::chrono::duration<double> total{};
  for (const exec::Chunk& chunk : sample.chunks) {
    exec::DeviceChunk on_device = lay_out(chunk);
    for (const device::Interval& interval :
         exec::run_and_wait(*queue_, [&] { on_device.launch(*queue_); })) {
      if (interval.activity == Activity::kernel) total += interval.end - interval.begin;
    }
  }
  return total.count();
}

}  // namespace clyoke::analyze
