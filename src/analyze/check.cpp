#include "analyze/analyze.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "analyze/examination.h"
#include "analyze/rehearsal.h"
#include "exec/errors.h"

namespace clyoke::analyze {
namespace {

/// Primes, so that no work-group or vector divides them.
constexpr std::uint64_t usual_records = 10'007;
constexpr std::uint64_t usual_bytes = 300'007;
constexpr std::uint64_t usual_steps = 16;
/// Several copies of the answers are held, so even known answers are compared only so far.
constexpr std::uint64_t most_full_chunks = 8;

/// Which work-item strays first is chance, so the index does not make a finding another.
std::string identity_of(const Finding& finding) {
  const bool has_index = finding.kind.ends_with("out-of-bounds") && !finding.record;
  return has_index ? finding.message.substr(0, finding.message.find('[')) : finding.message;
}

class Check {
 public:
  Check(Workload& workload, const CheckOptions& options) : workload_(workload), options_(options) {
    report_.is_resident = !workload.is_stream();
  }

  CheckReport carry_out(const exec::Resources& resources) {
    const ChunkRules rules = open_devices(resources);
    if (devices_.empty()) return std::move(report_);
    report_.patterns = patterns_of(workload_.plan(), devices_.front()->info());
    samples_ = cut_two_ways(workload_, sample_size(rules), rules);
    if (workload_.is_stream() && !options_.sample) cut_around_range(workload_, rules, samples_);
    report_.sample = samples_.plain.size;
    if (workload_.is_stream()) describe_sample();
    for (const auto& device : devices_) {
      Examination examination = examine(workload_, device, samples_, options_);
      if (options_.rehearses && examination.findings.empty()) {
        report_.rehearsals.push_back(rehearse_on(
            workload_, device, {.checks = exec::Checks::always, .on_launch = options_.on_launch},
            options_.sample));
      }
      take(std::move(examination), device->info());
    }
    return std::move(report_);
  }

 private:
  /// Returns chunks that suit them all. Throws if none can run the job.
  ChunkRules open_devices(const exec::Resources& resources) {
    ChunkRules all{.largest = std::numeric_limits<std::uint64_t>::max()};
    exec::Refusals refusals;
    bool has_failed_check = false;
    for (const auto& lazy : resources.devices) {
      try {
        const ChunkRules own =
            Trial(workload_, lazy->open(),
                  {.checks = exec::Checks::always, .on_launch = options_.on_launch})
                .chunk_rules();
        all.fixed_range = std::max(all.fixed_range, own.fixed_range);
        all.largest = std::min(all.largest, own.largest);
        if (own.multiple.is_required) {
          all.multiple = {std::lcm(all.multiple.records, own.multiple.records), true};
        }
        devices_.push_back(lazy->open());
      } catch (const exec::AccessFault& fault) {
        has_failed_check = true;
        add(failed_check_finding(workload_, fault), lazy->info());
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::cancelled) throw;
        refusals.emplace_back(lazy->info().label(), error);
        if (error.kind() == ErrorKind::arguments || (!lazy->info().fp64 && needs_fp64())) {
          report_.notes.push_back(
              fmt::format("{} was left out: {}", lazy->info().id, error.what()));
          continue;
        }
        add({"failure", error.what()}, lazy->info());
      }
      report_.devices.push_back(lazy->description());
    }
    if (devices_.empty() && !has_failed_check) throw exec::combined(refusals);
    return all;
  }

  void describe_sample() {
    const job::Cut& cut = workload_.plan().cut;
    if (cut.how == job::Cutting::whole) {
      report_.notes.push_back(fmt::format("the input runs whole, because of {}", cut.reason));
    } else if (samples_.uneven.chunks.size() == 1) {
      report_.notes.emplace_back("the sample is too short to cut into chunks");
    }
    if (!options_.expected.empty() && !samples_.plain.is_whole) {
      report_.notes.push_back(fmt::format(
          "only the first {} records were compared with the known answers, and no total",
          report_.sample));
    }
  }

  bool needs_fp64() const {
    return std::ranges::any_of(workload_.plan().buffers, [](const job::Buffer& buffer) {
      return buffer.type.scalar == Scalar::f64;
    });
  }

  std::uint64_t sample_size(const ChunkRules& rules) const {
    if (!workload_.is_stream()) {
      return options_.sample.value_or(
          options_.expected.empty() ? usual_steps : std::numeric_limits<std::uint64_t>::max());
    }
    if (options_.sample) return *options_.sample;
    if (!options_.expected.empty()) return most_full_chunks * rules.largest;
    return std::min(workload_.streams_bytes() ? usual_bytes : usual_records, rules.largest);
  }

  void add(Finding finding, const DeviceInfo& device) {
    auto known = std::ranges::find(report_.findings, identity_of(finding), identity_of);
    if (known == report_.findings.end()) known = report_.findings.insert(known, std::move(finding));
    known->devices.push_back(device.id);
  }

  void take(Examination examination, const DeviceInfo& device) {
    for (const Finding& finding : examination.findings) add(finding, device);
    if (!workload_.is_stream()) report_.sample = examination.steps_done;
    if (!examination.answers) return;
    if (!options_.expected.empty()) compare_with_expected(*examination.answers, device);
    // Answers that are wrong already would differ for the same reason.
    if (examination.findings.empty()) compare_with_first(std::move(*examination.answers), device);
  }

  void compare_with_first(Answers answers, const DeviceInfo& device) {
    if (first_id_.empty()) {
      first_answers_ = std::move(answers);
      first_id_ = device.id;
      return;
    }
    for (const Difference& difference : differences(first_answers_, answers, options_.tolerance)) {
      const Answer& answer = answers[difference.answer];
      if (workload_.buffer(answer.part.buffer).content == job::Content::structs) {
        report_.notes.push_back(fmt::format(
            "{} differs between {} and {}; in a struct, that cannot be told from rounding",
            answer.place_of(difference.index), first_id_, device.id));
        continue;
      }
      Finding finding = disagreement(
          "devices", {first_answers_, "on " + first_id_}, {answers, "on " + device.id}, difference,
          fmt::format("Look for a race, or for code that depends on the device or the work-group "
                      "size.{}{}",
                      is_float(answer.type) ? " " : "",
                      is_float(answer.type) ? rounding_advice : ""));
      finding.devices = {first_id_};
      add(std::move(finding), device);
    }
  }

  void compare_with_expected(const Answers& answers, const DeviceInfo& device) {
    if (expected_.empty()) expected_ = read_expected(workload_, answers, options_.expected);
    const bool is_whole = !workload_.is_stream() || samples_.plain.is_whole;
    Answers known = answers;
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (!expected_[i] || (!is_whole && !known[i].is_streamed)) continue;
      known[i] = *expected_[i];
      const std::uint64_t given = answers[i].size();
      if (known[i].size() == given || (!is_whole && known[i].size() > given)) continue;
      add({"expected",
           fmt::format("'{}' has {} values, but {} are expected", known[i].name, given,
                       known[i].size()),
           "", known[i].name},
          device);
    }
    for (const Difference& difference : differences(answers, known, options_.tolerance)) {
      add(disagreement("expected", {answers, "from the kernel"}, {known, "is expected"}, difference,
                       is_float(answers[difference.answer].type) ? rounding_advice : ""),
          device);
    }
  }

  Workload& workload_;
  const CheckOptions& options_;
  CheckReport report_;
  std::vector<std::shared_ptr<device::Device>> devices_;
  Chunkings samples_;
  /// Of the first device that showed no mistake on its own.
  std::string first_id_;
  Answers first_answers_;
  std::vector<std::optional<Answer>> expected_;
};

}  // namespace

CheckReport check(Workload& workload, exec::Resources& resources, const CheckOptions& options) {
  return Check(workload, options).carry_out(resources);
}

}  // namespace clyoke::analyze
