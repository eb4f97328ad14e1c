#include "exec/iterate/outcomes.h"

#include <fmt/core.h>

#include <utility>

namespace clyoke::exec {
namespace {

std::string member_field(std::size_t member, std::string_view name) {
  return fmt::format("member/{}/{}", member, name);
}

}  // namespace

Outcomes::Outcomes(const Members& members, const RunContext& run)
    : members_(members), monitor_(run.monitor), is_finished_(members.sweep().size()) {
  const Sweep& sweep = members.sweep();
  if (!sweep.has_folders()) return;
  folders_.make(std::filesystem::path(sweep.list_path()).parent_path());
  list_ = std::make_shared<io::OutputFile>(sweep.list_path(), -1, run.reading.interrupt);
  journal_.emplace(members.identity(), Journal::Files{{list_}}, run.options, monitor_);
  const auto resumed = journal_->take_resumed();
  earlier_ = earlier_results(members, run.options, resumed.has_value());
  if (resumed) restore_from(*resumed);
}

Outcomes::~Outcomes() {
  try {
    if (has_unsaved_members_ && journal_->wants_final_checkpoint()) save();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last checkpoint stands.
  }
}

void Outcomes::restore_from(const io::Checkpoint& checkpoint) {
  for (std::size_t member = 0; member < is_finished_.size(); ++member) {
    if (!checkpoint.has(member_field(member, "steps"))) continue;
    std::error_code is_gone;
    if (std::filesystem::is_empty(members_.sweep().folder_of(member), is_gone) || is_gone) continue;
    MemberOutcome outcome{
        checkpoint.number(member_field(member, "steps")),
        static_cast<double>(checkpoint.number(member_field(member, "microseconds"))) / 1e6,
        checkpoint.has(member_field(member, "unconverged"))};
    if (outcome.failed_to_converge)
      outcome.last_test = checkpoint.text(member_field(member, "unconverged"));
    for (const auto& [number, text] : checkpoint.under(member_field(member, "warning/"))) {
      outcome.warnings.emplace_back(text);
    }
    record(member, outcome);
    monitor_.count_resumed(1, outcome.steps);
  }
}

void Outcomes::begin() {
  if (!journal_) return;
  journal_->begin();
  set_aside(std::exchange(earlier_, {}));
}

void Outcomes::record(std::size_t member, const MemberOutcome& outcome) {
  is_finished_[member] = true;
  ++count_;
  monitor_.update([&](Report& report) {
    report.steps = report.steps.value_or(0) + outcome.steps;
    report.stepping_s += outcome.stepping_s;
  });
  checkpoint_.set(member_field(member, "steps"), outcome.steps);
  checkpoint_.set(member_field(member, "microseconds"),
                  static_cast<std::uint64_t>(outcome.stepping_s * 1e6));
  for (std::size_t i = 0; i < outcome.warnings.size(); ++i) {
    monitor_.warn(members_.prefix(member) + outcome.warnings[i]);
    checkpoint_.set(member_field(member, fmt::format("warning/{}", i)), outcome.warnings[i]);
  }
  if (!outcome.failed_to_converge) return;
  unconverged_[member] = {outcome.steps, outcome.last_test};
  checkpoint_.set(member_field(member, "unconverged"), outcome.last_test);
}

void Outcomes::add(std::size_t member, const MemberOutcome& outcome) {
  record(member, outcome);
  if (!journal_) return;
  journal_->rely_on(outcome.files);
  has_unsaved_members_ = true;
  // Its own journal is gone, so until this one names it, a stop would lose all its work.
  if (outcome.had_checkpoint) save();
}

void Outcomes::keep_journal() {
  // A member's fields take about as long to save as this many bytes of a buffer.
  constexpr std::uint64_t member_weight = 2000;
  if (!journal_ || !journal_->has_begun()) return;
  // Even an empty one serves to refuse a change, once members have checkpoints of their own.
  const bool has_changed = has_unsaved_members_ || !journal_->has_checkpoint();
  if (has_changed && journal_->is_due(count_ * member_weight)) save();
}

void Outcomes::save() {
  has_unsaved_members_ = false;
  journal_->save(checkpoint_);
}

void Outcomes::conclude() {
  if (journal_) {
    has_unsaved_members_ = false;
    const std::string list = members_.sweep().list();
    list_->write(std::as_bytes(std::span(list)));
    journal_->publish();
  }
  if (unconverged_.empty()) return;
  const auto& [member, end] = *unconverged_.begin();
  const auto& [steps, last_test] = end;
  const std::size_t others = unconverged_.size() - 1;
  monitor_.update([](Report& report) { report.converged = false; });
  monitor_.warn(fmt::format("{}'{}' did not hold within {} steps{}{}; the last state is saved",
                            members_.prefix(member), members_.spec().loop->until->text(), steps,
                            last_test.empty() ? "" : " (" + last_test + ")",
                            others == 0 ? "" : fmt::format(", nor for {} other members", others)));
}

}  // namespace clyoke::exec
