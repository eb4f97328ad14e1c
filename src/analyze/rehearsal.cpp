#include "analyze/rehearsal.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyze/examination.h"
#include "io/journal/checkpoint.h"

namespace clyoke::analyze {
namespace {

/// A simulator takes about a microsecond an instruction.
constexpr std::uint64_t tiny_records = 401;
constexpr std::uint64_t fewest_tiny_records = 5;
constexpr double tiny_bytes = 8192;
constexpr std::uint64_t tiny_steps = 2;
constexpr std::uint32_t common_cpu_lanes = 8;

std::uint64_t tiny_size(const Workload& workload) {
  if (!workload.is_stream()) return tiny_steps;
  const auto fitting = static_cast<std::uint64_t>(tiny_bytes / workload.record_bytes()) | 1;
  if (workload.streams_bytes()) return fitting;
  return std::clamp(fitting, fewest_tiny_records, tiny_records);
}

void save_answer(const Answer& answer, const std::string& prefix, io::Checkpoint& fields) {
  fields.set(prefix + "name", answer.name);
  fields.set(prefix + "type", static_cast<std::uint64_t>(answer.type));
  fields.set(prefix + "precision", static_cast<std::uint64_t>(answer.precision));
  fields.set(prefix + "streamed", std::uint64_t{answer.is_streamed ? 1U : 0U});
  fields.set(prefix + "width", answer.width);
  if (!answer.is_text) return fields.set(prefix + "bytes", std::span(answer.bytes));
  fields.set(prefix + "lines", answer.lines.size());
  for (std::size_t i = 0; i < answer.lines.size(); ++i)
    fields.set(prefix + std::to_string(i), answer.lines[i]);
}

Answer load_answer(const std::string& prefix, const io::Checkpoint& fields) {
  Answer answer{.name = std::string(fields.text(prefix + "name")),
                .type = static_cast<Scalar>(fields.number(prefix + "type")),
                .precision = static_cast<Scalar>(fields.number(prefix + "precision")),
                .is_streamed = fields.number(prefix + "streamed") != 0,
                .width = fields.number(prefix + "width"),
                .is_text = fields.has(prefix + "lines")};
  if (!answer.is_text) {
    answer.bytes.resize(fields.text(prefix + "bytes").size());
    fields.copy_to(prefix + "bytes", answer.bytes);
  }
  for (std::uint64_t i = 0; answer.is_text && i < fields.number(prefix + "lines"); ++i)
    answer.lines.emplace_back(fields.text(prefix + std::to_string(i)));
  return answer;
}

/// Totals are left out unless both sides have run the same records.
Answers load_answers(const io::Checkpoint& fields, bool is_same_sample) {
  Answers answers;
  for (std::uint64_t i = 0; i < fields.number("answers"); ++i) {
    Answer answer = load_answer(fmt::format("{}/", i), fields);
    if (is_same_sample || answer.is_streamed) answers.push_back(std::move(answer));
  }
  return answers;
}

}  // namespace

Rehearsal rehearse_on(Workload& workload, const std::shared_ptr<device::Device>& device,
                      Conditions conditions, std::optional<std::uint64_t> sample) {
  Trial trial(workload, device, std::move(conditions));
  const Sample tiny =
      cut_two_ways(workload, sample.value_or(tiny_size(workload)), trial.chunk_rules()).uneven;
  io::Checkpoint fields;
  std::uint64_t saved = 0;
  for (const Answer& answer : trial.run(tiny)) {
    // Padding and rounding in a struct cannot be told from a mistake.
    if (workload.buffer(answer.part.buffer).content != job::Content::structs)
      save_answer(answer, fmt::format("{}/", saved++), fields);
  }
  fields.set("answers", saved);
  fields.set("sample", tiny.size);
  Rehearsal rehearsal{device->info().id, device->info().type};
  fields.write([&](const std::vector<std::string_view>& pieces) {
    for (const std::string_view piece : pieces) rehearsal.values += piece;
  });
  return rehearsal;
}

Rehearsal rehearse(Workload& workload, device::Info simulator, DeviceType role,
                   std::optional<std::uint64_t> sample) {
  simulator.type = role;
  simulator.lanes = simulator.is_cpu() ? common_cpu_lanes : 1;
  // The simulator does the checking, and goes on to find more.
  return rehearse_on(
      workload, std::make_shared<device::Device>(std::move(simulator), 0),
      {.tuning = exec::Tuning(), .checks = exec::Checks::never, .poison = std::nullopt}, sample);
}

std::vector<Finding> compare(const Rehearsal& real, const Rehearsal& simulated,
                             const Tolerance& tolerance) {
  const auto one = io::Checkpoint::parse(real.values, "the device's values");
  const auto other = io::Checkpoint::parse(simulated.values, "the simulator's values");
  const bool is_same_sample = one.number("sample") == other.number("sample");
  const Answers on_device = load_answers(one, is_same_sample);
  const Answers in_simulator = load_answers(other, is_same_sample);
  std::vector<Finding> findings;
  for (const Difference& difference : differences(on_device, in_simulator, tolerance)) {
    const bool may_be_rounding = is_float(on_device[difference.answer].type);
    findings.push_back(disagreement(
        "simulator", {on_device, "on " + real.device}, {in_simulator, "under " + simulated.device},
        difference,
        fmt::format("The kernel relies on something that OpenCL leaves open, or the device's "
                    "driver compiles it wrongly.{}{}",
                    may_be_rounding ? " " : "", may_be_rounding ? rounding_advice : "")));
    findings.back().devices = {real.device};
  }
  return findings;
}

}  // namespace clyoke::analyze
