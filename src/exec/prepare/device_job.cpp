#include "exec/prepare/device_job.h"

#include <fmt/core.h>

#include <utility>

#include "exec/prepare/compile.h"
#include "exec/prepare/likely_chunks.h"
#include "exec/stream/in_place.h"
#include "job/binding.h"
#include "job/cutting.h"
#include "job/shapes.h"
#include "job/spec.h"

namespace clyoke::exec {
namespace {

/// The elements that `set` gives other values, by their offset in bytes.
std::map<std::uint64_t, std::vector<std::byte>> exceptions_of(const job::Buffer& buffer,
                                                              const Shape& shape,
                                                              const job::Scope& scope) {
  std::map<std::uint64_t, std::vector<std::byte>> exceptions;
  for (const auto& [formulas, value] : buffer.spec->set) {
    std::vector<std::uint64_t> index;
    index.reserve(formulas.size());
    for (const job::Expression& formula : formulas) index.push_back(formula.size(scope));
    const auto flat = job::flat_index(index, shape);
    if (!flat) value.fail(job::outside_message(buffer, index, shape));
    const std::vector<std::byte> scalar = job::encode(
        value.evaluate(scope), buffer.type.scalar, fmt::format("a value of '{}'", buffer.name()));
    std::vector<std::byte>& element = exceptions[*flat * buffer.element_size];
    element.resize(buffer.element_size);
    for (std::size_t i = 0; i < element.size(); ++i) element[i] = scalar[i % scalar.size()];
  }
  return exceptions;
}

/// NVIDIA's compiler takes as many registers as suit groups of 256, unless it is told of more.
std::optional<compiler::GroupSize> wide_group(const job::BoundKernel& kernel,
                                              const device::Info& device, const job::Scope& scope) {
  const auto is_steady = [&](const job::Expression& size) {
    return size.is_known(scope) && !size.reads("step");
  };
  if (device.compute_capability == 0 || !std::ranges::all_of(kernel.spec->local, is_steady))
    return std::nullopt;
  const auto group = job::fixed_group(kernel, scope);
  if (!group || std::ranges::max(*group) > job::widest_nvidia_group) return std::nullopt;
  const auto [x, y, z] = *group;
  if (x * y * z <= 256 || x * y * z > job::widest_nvidia_group) return std::nullopt;
  return compiler::GroupSize{static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y),
                             static_cast<std::uint32_t>(z)};
}

}  // namespace

void check_precision(const job::Plan& plan, const device::Info& device) {
  for (const job::Buffer& buffer : plan.buffers) {
    if (buffer.type.scalar != Scalar::f64 || device.fp64) continue;
    throw Error(ErrorKind::job,
                fmt::format("'{}' holds doubles, and the device has no fp64", buffer.name()));
  }
}

std::vector<std::byte> fill_pattern(const job::Buffer& buffer, const job::Scope& scope) {
  if (buffer.spec->no_init) return {};
  if (!buffer.spec->fill) return {std::byte{0}};
  return job::encode(buffer.spec->fill->evaluate(scope), buffer.type.scalar,
                     fmt::format("the fill of '{}'", buffer.name()));
}

std::vector<device::Interval> run_and_wait(device::Queue& queue,
                                           const std::function<void()>& enqueue) {
  try {
    enqueue();
  } catch (...) {
    try {
      queue.send().collect();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first error names the cause.
    }
    throw;
  }
  return queue.send().collect();
}

DeviceJob::DeviceJob(std::shared_ptr<device::Device> device, std::shared_ptr<const job::Plan> plan,
                     Overrides overrides)
    : device_(std::move(device)), plan_(std::move(plan)), overrides_(std::move(overrides)) {
  check_precision(*plan_, device_->info());
  if (overrides_.tuning || !prepare_as_tuned()) prepare(overrides_.tuning.value_or(Tuning()));
  if (plan_->is_stream()) chunk_costs_.emplace(*this);
}

DeviceJob::DeviceJob(const DeviceJob& earlier, std::shared_ptr<const job::Plan> plan,
                     MemoryMap memory)
    : device_(earlier.device_),
      plan_(std::move(plan)),
      overrides_(earlier.overrides_),
      tuning_(earlier.tuning_),
      scope_(earlier.scope_under(*plan_)),
      analysis_(earlier.analysis_),
      setup_entries_(earlier.setup_entries_),
      persistent_(std::move(memory)),
      persistent_windows_(earlier.persistent_windows_),
      persistent_bytes_(earlier.persistent_bytes_) {
  const JobProgram program(device_, analysis_);
  run_kernels_ = bind(job::Stage::run, program);
  finish_kernels_ = bind(job::Stage::finish, program);
  for (const auto& [buffer, filling] : earlier.fillings_) fillings_[buffer] = filling_of(buffer);
  // A kernel whose `if` has come to hold may take a table that no other did.
  if (!std::ranges::all_of(taken_, [this](auto& it) { return persistent_.contains(it.first); })) {
    const auto queue = device_->borrow_queue(device::QueueMode::last_only);
    run_and_wait(*queue, [&] { set_up(*queue, {}); });
  }
  build_later_kernels();
}

job::Scope DeviceJob::scope_under(const job::Plan& plan) const {
  Tuning tuning = tuning_;
  for (const job::TuningSpec& value : plan.spec->tuning)
    tuning.values[value.name] = std::get<std::int64_t>(*scope_.find(value.name));
  job::Scope scope = tuned_scope(plan, device_->info(), tuning);
  for (const job::Buffer& buffer : plan.buffers) {
    const std::string& name = buffer.name();
    if (const auto type = scope_.buffer_type(name))
      scope.set(name, job::encode(*scope_.find(name), *type, name).data(), *type);
  }
  job::name_known_shapes(plan, scope);
  return scope;
}

/// Returns false if `tune` has kept nothing, or what it kept no longer works.
bool DeviceJob::prepare_as_tuned() {
  const std::optional<Tuning> kept = TuningCache(*plan_, device_->info()).load();
  if (!kept) return false;
  try {
    prepare(*kept);
    if (plan_->is_stream()) return true;
    // A work-group that suited the sizes of that day may not divide these.
    job::Scope first_step(&scope_);
    job::set_built_in(*plan_->spec, first_step, "step", 0);
    for (const ReadyKernel& kernel : run_kernels_) kernel.range(first_step);
    return true;
  } catch (const Error&) {
    persistent_windows_.clear();
    taken_.clear();
    fillings_.clear();
    constants_.clear();
    persistent_.clear();
    persistent_bytes_ = 0;
    return false;
  }
}

void DeviceJob::prepare(const Tuning& tuning) {
  const device::Info& info = device_->info();
  tuning_ = tuning;
  scope_ = tuned_scope(*plan_, info, tuning);
  if (overrides_.forced_group != 0) job::prefer_group(scope_, overrides_.forced_group, 1);
  analysis_ = overrides_.analysis ? overrides_.analysis : analysis_for(*plan_, info, scope_);
  const JobProgram program(device_, analysis_);
  std::vector<ReadyKernel> setup_kernels = bind(job::Stage::setup, program);
  run_kernels_ = bind(job::Stage::run, program);
  finish_kernels_ = bind(job::Stage::finish, program);
  std::set<std::size_t> written;
  for (const auto* kernels : {&run_kernels_, &finish_kernels_}) {
    for (const ReadyKernel& kernel : *kernels) {
      for (const job::BufferArgument& argument : kernel.buffer_arguments()) {
        if (argument.writable) written.insert(argument.target.buffer);
      }
    }
  }
  job::check_results_are_written(*plan_->spec, written);

  if (overrides_.set_up_elsewhere) {
    persistent_windows_ = overrides_.set_up_elsewhere(*this, setup_kernels, scope_);
    if (!persistent_windows_.empty()) build_later_kernels();
    return;
  }
  if (!plan_->is_stream() || !setup_kernels.empty() || !plan_->loaded.empty()) {
    const auto queue = device_->borrow_queue(device::QueueMode::last_only);
    run_and_wait(*queue, [&] { set_up(*queue, setup_kernels); });
  }
  std::erase_if(persistent_, [this](const auto& entry) {
    const job::Role role = plan_->buffers[entry.first.buffer].role();
    const bool may_be_swapped = role == job::Role::scratch && !plan_->is_stream();
    return !is_taken(entry.first) && role != job::Role::state && !may_be_swapped;
  });
  build_later_kernels();
}

std::vector<ReadyKernel> DeviceJob::bind(job::Stage stage, const JobProgram& program) {
  std::vector<job::BoundKernel> entries = job::bind(*plan_, stage, program.signatures(), scope_);
  if (plan_->is_stream() && stage == job::Stage::run) job::fit_to_cut(*plan_, entries, scope_);
  const bool is_checked = overrides_.checks == Checks::as_asked
                              ? !plan_->spec->is_unchecked && !plan_->options.unchecked
                              : overrides_.checks == Checks::always;
  if (stage == job::Stage::setup) setup_entries_ = entries;
  std::vector<ReadyKernel> kernels;
  for (const job::BoundKernel& bound : entries) {
    for (std::size_t i = 0; i < bound.arguments.size(); ++i) {
      const auto* buffer = std::get_if<job::BufferArgument>(&bound.arguments[i]);
      if (buffer == nullptr) continue;
      if (stage != job::Stage::setup) taken_[buffer->target] |= may_write(bound, i);
      if (bound.signature.arguments[i].passing == Passing::constant_pointer) {
        constants_.insert(buffer->target);
      }
    }
    kernels.emplace_back(*plan_, bound, device_->info(), is_checked,
                         std::bind_front(&JobProgram::build, program, bound,
                                         wide_group(bound, device_->info(), scope_)));
  }
  return kernels;
}

void DeviceJob::build(std::span<ReadyKernel> kernels, std::span<const LaunchCase> cases,
                      Occasion occasion) {
  build_for(*this, kernels, cases, occasion);
  const std::optional<std::size_t> user_local = plan_->options.local;
  for (const ReadyKernel& kernel : kernels) {
    const KernelSignature& signature = kernel.bound().signature;
    if (user_local <= signature.largest_group || !kernel.bound().spec->local.empty()) continue;
    throw Error(ErrorKind::arguments,
                fmt::format("--local {} is more than the {} that the device allows for '{}'",
                            *user_local, signature.largest_group, signature.name));
  }
}

/// What they need depends on the sizes that the setup kernels find.
void DeviceJob::build_later_kernels() {
  if (!plan_->is_stream()) {
    const LaunchCase only{&scope_};
    build(run_kernels_, {&only, 1}, Occasion::every_step);
    return build(finish_kernels_, {&only, 1}, Occasion::every_step);
  }
  // Its one launch can ask for just what it needs.
  if (plan_->cut.how == job::Cutting::whole) return;
  const std::deque<Layout> chunks = likely_chunks(*this);
  std::vector<LaunchCase> cases;
  cases.reserve(chunks.size());
  for (const Layout& chunk : chunks) cases.push_back({&chunk.scope, chunk.windows()});
  build(run_kernels_, cases, Occasion::regardless);
}

std::vector<KernelReport> DeviceJob::kernel_reports() const {
  std::vector<KernelReport> reports;
  if (!device_->info().is_cpu()) return reports;
  const job::KernelSpec* previous = nullptr;
  for (const ReadyKernel& kernel : run_kernels_) {
    if (std::exchange(previous, kernel.bound().spec) != kernel.bound().spec)
      reports.push_back(kernel.report());
  }
  return reports;
}

Shape DeviceJob::shape(std::size_t buffer) const {
  const auto loaded = plan_->loaded.find(buffer);
  if (loaded != plan_->loaded.end()) return loaded->second.shape;
  return job::shape_of(plan_->buffers[buffer], scope_);
}

std::uint64_t DeviceJob::bytes_in(std::size_t buffer) const {
  return job::bytes_of(plan_->buffers[buffer], shape(buffer));
}

std::uint64_t DeviceJob::size_limit(const job::BufferPart& part) const {
  const device::Info& info = device_->info();
  return constants_.contains(part) ? info.largest_constant : info.largest_allocation;
}

void DeviceJob::check_size(const job::BufferPart& part, std::uint64_t size, ErrorKind kind) const {
  const std::uint64_t limit = size_limit(part);
  if (size <= limit) return;
  const Error error(
      kind,
      fmt::format("'{}' takes {} bytes, and the device allows {} in one {}",
                  plan_->buffers[part.buffer].name(), size, limit,
                  constants_.contains(part) ? "constant buffer; make it global const" : "buffer"));
  if (constants_.contains(part)) throw Error(error);
  throw TooLarge(error);
}

void DeviceJob::run_setup_kernel(device::Queue& queue, ReadyKernel& kernel) {
  for (const job::BufferArgument& argument : kernel.buffer_arguments())
    place(queue, argument.target);
  const LaunchCase only{&scope_};
  build({&kernel, 1}, {&only, 1}, Occasion::once);
  Launches launch(*this, {&kernel, 1}, scope_, {});
  const LaunchReadback readback = launch.make_readback();
  if (!readback.fault) return launch.enqueue(queue, scope_, persistent_);
  run_and_wait(queue, [&] {
    launch.enqueue(queue, scope_, persistent_);
    launch.download(queue, readback);
  });
  launch.verify(readback);
}

void DeviceJob::set_up(device::Queue& queue, std::span<ReadyKernel> kernels) {
  for (ReadyKernel& kernel : kernels) {
    run_setup_kernel(queue, kernel);
    learn_from(queue, kernel);
  }
  for (const auto& [part, is_written] : taken_) {
    if (plan_->loaded.contains(part.buffer)) place(queue, part);
  }
  if (plan_->is_stream()) return;
  for (std::size_t index = 0; index < plan_->buffers.size(); ++index) {
    if (plan_->buffers[index].role() != job::Role::table) place(queue, {index});
  }
}

void DeviceJob::place(device::Queue& queue, const job::BufferPart& part) {
  if (persistent_.contains(part)) return;
  const job::Buffer& buffer = plan_->buffers[part.buffer];
  const auto loaded = plan_->loaded.find(part.buffer);
  if (buffer.role() != job::Role::table) fillings_[part.buffer] = filling_of(part.buffer);
  if (loaded == plan_->loaded.end()) {
    allocate(queue, part, fillings_.at(part.buffer).size);
    return enqueue_fill(queue, part.buffer, persistent_.at(part));
  }
  const auto& unreadable = loaded->second.unreadable;
  if (unreadable.contains(part.part)) throw Error(unreadable.at(part.part));
  const auto& [bytes, repeats, is_callers] = loaded->second.parts.at(part.part);
  if (is_callers && observer() == nullptr && setup_entries_.empty() && !is_written(part) &&
      InPlace(*this, {}).suits(part.buffer, bytes.memory.get())) {
    reserve(part, bytes.size);
    persistent_[part] = device_->wrap(bytes.view(), false);
    return;
  }
  allocate(queue, part, bytes.size * repeats);
  if (repeats == 1) {
    queue.upload(persistent_.at(part), bytes.view());
  } else {
    queue.fill(persistent_.at(part), bytes.view(), bytes.size * repeats);
  }
}

Filling DeviceJob::filling_of(std::size_t index) const {
  const job::Buffer& buffer = plan_->buffers[index];
  const Shape elements = shape(index);
  return {job::bytes_of(buffer, elements), fill_pattern(buffer, scope_),
          exceptions_of(buffer, elements, scope_)};
}

void DeviceJob::reserve(const job::BufferPart& part, std::uint64_t size) {
  check_size(part, size, ErrorKind::job);
  persistent_bytes_ += size;
  if (persistent_bytes_ > device_->info().memory_bytes) {
    throw TooLarge({ErrorKind::job,
                    fmt::format("the job's buffers take {} bytes or more, and the device has {}",
                                persistent_bytes_, device_->info().memory_bytes)});
  }
  persistent_windows_[part] = Window::whole(size);
}

void DeviceJob::allocate(device::Queue& queue, const job::BufferPart& part, std::uint64_t size) {
  reserve(part, size);
  persistent_[part] =
      observer() != nullptr ? observer()->allocate(queue, part, size) : device_->allocate(size);
}

void DeviceJob::enqueue_fill(device::Queue& queue, std::size_t buffer,
                             const device::Memory& memory) const {
  const Filling& filling = fillings_.at(buffer);
  filling.enqueue(queue, memory, Window::whole(filling.size));
}

void Filling::enqueue(device::Queue& queue, const device::Memory& memory,
                      const Window& window) const {
  if (!pattern.empty()) queue.fill(memory, pattern, window.size);
  for (const auto& [offset, element] : exceptions) {
    if (offset >= window.begin && offset + element.size() <= window.begin + window.size)
      queue.upload(memory, element, offset - window.begin);
  }
}

std::vector<std::size_t> DeviceJob::values_found_by(const ReadyKernel& setup_kernel) const {
  std::vector<std::size_t> found;
  for (const job::BufferArgument& argument : setup_kernel.buffer_arguments()) {
    const std::size_t index = argument.target.buffer;
    const job::Buffer& buffer = plan_->buffers[index];
    if (argument.writable && buffer.role() == job::Role::scratch &&
        values_in(shape(index)) * job::scalars_per_element(buffer) == 1) {
      found.push_back(index);
    }
  }
  return found;
}

/// Scratch of one value becomes a name, by which later shapes can depend on the tables.
void DeviceJob::learn_from(device::Queue& queue, const ReadyKernel& setup_kernel) {
  for (const std::size_t index : values_found_by(setup_kernel)) {
    const job::Buffer& buffer = plan_->buffers[index];
    std::array<std::byte, sizeof(double)> value{};
    queue.download(persistent_.at({index}), std::span(value).first(buffer.element_size));
    queue.send().collect();
    scope_.set(buffer.name(), value.data(), buffer.type.scalar);
  }
  job::name_known_shapes(*plan_, scope_);
}

}  // namespace clyoke::exec
