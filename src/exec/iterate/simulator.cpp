#include "exec/iterate/simulator.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "exec/iterate/steering.h"
#include "job/messages.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

ArrayView owning_view(Scalar type, Shape shape, const Bytes& bytes) {
  return {bytes.memory.get(), type, std::move(shape), {}, bytes.memory};
}

ArrayView packed_view(const ArrayInfo& info, const job::Buffer& buffer,
                      std::vector<std::byte> elements) {
  job::pack_triples(buffer, elements.data(), elements.size() / buffer.element_size);
  return owning_view(info.type, info.shape, Bytes::owning(std::move(elements)));
}

}  // namespace

Simulator::Simulator(const std::shared_ptr<const job::Plan>& plan,
                     std::shared_ptr<DeviceSession> session)
    : session_(std::move(session)) {
  session_->prepare([&](const auto& device) { adopt(std::make_shared<Stepper>(device, plan)); });
  series_.resize(stepper_->probes().size());
}

void Simulator::adopt(std::shared_ptr<Stepper> stepper) {
  const Loop loop(*stepper);
  submitter_ = make_batch_queue(stepper, session_, true);
  loop_.emplace(loop);
  stepper_ = std::move(stepper);
}

template <class Work>
auto Simulator::on_device(const Work& work) {
  try {
    return work();
  } catch (...) {
    is_broken_ = true;
    throw;
  }
}

Stepped Simulator::step(std::optional<std::uint64_t> count, const OnSteps& on_steps) {
  const std::uint64_t begin = at_.step;
  const std::uint64_t end =
      count ? begin + std::min(*count, UINT64_MAX - begin) : std::max(begin, loop_->steps());
  if (end == begin) return {};
  const auto on_batch = [&](const std::shared_ptr<const StepBatch>& batch) {
    record_probes(*batch);
    const double done = static_cast<double>(batch->end - begin) / static_cast<double>(end - begin);
    if (!on_steps(*batch, done)) loop_->pause();
    return true;
  };
  at_ = on_device([&] { return loop_->advance(*submitter_, at_, end, on_batch).value(); });
  Stepped stepped{at_.step - begin, at_.converged};
  if (!count && loop_->fails_to_converge(at_)) {
    const std::string last_test = loop_->last_test();
    stepped.warning =
        fmt::format("'{}' did not hold within {} steps{}", plan().spec->loop->until->text(),
                    at_.step, last_test.empty() ? "" : " (" + last_test + ")");
  }
  return stepped;
}

void Simulator::finish() {
  on_device([&] { loop_->finish(*submitter_, at_, {}); });
}

ArrayInfo Simulator::describe(std::size_t index, const Shape& shape) const {
  const job::Buffer& buffer = plan().buffers[index];
  ArrayInfo info{buffer.name(), buffer.type.scalar, shape};
  if (job::scalars_per_element(buffer) > 1) info.shape.push_back(job::scalars_per_element(buffer));
  return info;
}

std::vector<ArrayInfo> Simulator::arrays() const {
  const DeviceJob& job = stepper_->job();
  std::vector<ArrayInfo> arrays;
  for (std::size_t index = 0; index < plan().buffers.size(); ++index) {
    if (is_steerable(job, index)) arrays.push_back(describe(index, job.shape(index)));
  }
  return arrays;
}

ArrayView Simulator::read(const std::string& name) {
  const std::size_t index = plan().find_buffer(name).value();
  const DeviceJob& job = stepper_->job();
  const std::shared_ptr<StepBatch> batch = stepper_->make_batch(at_.step, at_.step, {index});
  on_device([&] { submitter_->submit(batch).get(); });
  const std::byte* const copy = batch->copies.at(index).get();
  return packed_view(describe(index, job.shape(index)), plan().buffers[index],
                     {copy, copy + job.bytes_in(index)});
}

NamedValues Simulator::parameters() const {
  NamedValues values;
  for (const job::ParameterSpec& parameter : plan().spec->parameters) {
    const job::Value* const value = stepper_->job().scope().find(parameter.name);
    if (value == nullptr) continue;
    std::string text = job::to_text(*value);
    if (const auto* real = std::get_if<double>(value); real && parameter.choices.empty())
      text = job::real_text(*real);
    if (parameter.is_boolean) text = text == "0" ? "false" : "true";
    values.emplace_back(parameter.name, std::move(text));
  }
  return values;
}

void Simulator::set(const NamedValues& values, const io::ReadContext& context) {
  const Steering steering(stepper_->job(), values, context);
  if (steering.plan) {
    auto stepper = std::make_shared<Stepper>(*stepper_, steering.plan);
    stepper->set_probes(job::names_of(stepper_->probes()));
    context.interrupt->throw_if_raised();
    adopt(std::move(stepper));
  }
  if (steering.contents.empty()) return;
  on_device([&] {
    const std::shared_ptr<StepBatch> batch = stepper_->make_batch(at_.step, at_.step, {});
    batch->restored = steering.contents;
    submitter_->submit(batch).get();
  });
}

void Simulator::probe(const std::vector<std::string>& elements) {
  stepper_->set_probes(elements);
  series_.assign(elements.size(), {});
  probed_from_ = at_.step;
}

void Simulator::record_probes(const StepBatch& batch) {
  for (std::size_t i = 0; i < series_.size(); ++i) {
    const std::byte* const values = batch.probed[i].get();
    series_[i].insert(series_[i].end(), values,
                      values + (batch.end - batch.begin) * stepper_->probes()[i].size);
  }
}

std::vector<ResultArray> Simulator::probes() const {
  if (series_.empty()) return {};
  std::vector<std::uint64_t> steps(at_.step - probed_from_);
  std::iota(steps.begin(), steps.end(), probed_from_ + 1);
  const Shape rows = {steps.size()};
  std::vector<ResultArray> all = {
      {"step", owning_view(Scalar::u64, rows, Bytes::owning(std::move(steps)))}};
  for (std::size_t i = 0; i < series_.size(); ++i) {
    const Probe& probe = stepper_->probes()[i];
    all.push_back({probe.name, packed_view(describe(probe.buffer, rows),
                                           plan().buffers[probe.buffer], series_[i])});
  }
  return all;
}

}  // namespace clyoke::exec
