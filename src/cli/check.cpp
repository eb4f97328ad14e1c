#include <fmt/format.h>

#include "cli/analysis.h"
#include "cli/deep.h"
#include "cli/json.h"
#include "cli/run_request.h"
#include "cli/text.h"

namespace clyoke::cli {
namespace {

std::string findings_text(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += fmt::format("{}: {} [{}]\n", finding.kind, finding.message,
                        fmt::join(finding.devices, ", "));
    if (!finding.advice.empty()) text += "  " + finding.advice + "\n";
  }
  return text;
}

std::string verdict_text(const CheckReport& report, bool is_deep) {
  std::string text;
  for (const std::string& note : report.notes) text += "note: " + note + "\n";
  text += report.findings.empty() ? "no mistake found" : counted(report.findings.size(), "finding");
  // A crash leaves no more than its finding.
  if (report.devices.empty()) return text + "\n";
  return text + fmt::format(" in {} on {}{}\n",
                            counted(report.sample, report.is_resident ? "step" : "record"),
                            counted(report.devices.size(), "device"),
                            is_deep ? ", and under Oclgrind" : "");
}

int check_job(Analysis& analysis, const Flags& flags, CheckOptions options,
              const std::optional<DeepCheck>& deep) {
  options.on_launch = analysis.launch_recorder();
  CheckReport report;
  const auto crash = analysis.supervise(
      [&] { report = analysis.analyzer().check(analysis.job(), analysis.run(), options); });
  if (crash) report.findings = {*crash};

  // Oclgrind is slow, so what is known already is not held back.
  const bool is_json = flags.has("json");
  const std::size_t shown = report.findings.size();
  if (!is_json) analysis.print(findings_text(report.findings));
  const bool was_deep = deep && deep->add_to(report);
  analysis.print(is_json ? to_json(report)
                         : findings_text(std::span(report.findings).subspan(shown)) +
                               verdict_text(report, was_deep));
  return report.findings.empty() ? 0 : 1;
}

}  // namespace

void check_command(Arguments arguments) {
  const std::vector<Flag> own = {
      {"expect", "OUTPUT", "compare with known answers, named and laid out as for -o (repeatable)"},
      {"deep", "", "also run under Oclgrind, for the line of a bad access or a race"},
  };
  const Flags flags(
      arguments, run_usage,
      "Run a sample of a job in several ways on each device, and report its mistakes.\n"
      "It takes the arguments of run, and writes no output.",
      {own, analysis_flags(), run_flags()});
  flags.help_or_expect_words(1);

  if (const auto role = DeepCheck::role_of_this_process()) {
    Analysis::conduct(flags, {}, [&](const Analysis& analysis) {
      analysis.analyzer().rehearse(analysis.job(), analysis.run(), *role, sample_of(flags));
      return 0;
    });
  }
  const CheckOptions options{tolerance_of(flags), outputs_named(flags.all("expect")),
                             sample_of(flags)};
  const auto deep = flags.has("deep") ? std::optional(DeepCheck(arguments)) : std::nullopt;
  Analysis::conduct(flags, engine_options(flags),
                    [&](Analysis& analysis) { return check_job(analysis, flags, options, deep); });
}

}  // namespace clyoke::cli
