#include <fmt/core.h>

#include "cli/flags.h"
#include "cli/process.h"
#include "cli/text.h"
#include "clyoke/job.h"

namespace clyoke::cli {

void jobs_command(Arguments arguments) {
  const Flags flags(arguments, "", "List the ready jobs and the starters.");
  flags.help_or_expect_words(0, 0);

  Grid ready;
  Grid starters;
  for (const Job& job : Job::built_in()) {
    const JobDescription description = job.describe();
    (description.is_starter ? starters : ready).push_back({description.name, description.about});
  }
  fmt::print("Ready jobs (clyoke run NAME --help):\n{}\nStarters (clyoke new NAME DIR):\n{}",
             aligned(ready, "  "), aligned(starters, "  "));
}

void new_command(Arguments arguments) {
  const Flags flags(arguments, "JOB DIR", "Copy a ready job or a starter into DIR as your own.");
  flags.help_or_expect_words(2, 2);

  const std::string& folder = flags.words()[1];
  for (const auto& path : Job::copy(flags.words()[0], folder)) fmt::print("{}\n", path.string());
  const std::string example = Job::open(folder + "/").describe().example;
  tell_user(fmt::format("Try it with: cd {} && clyoke run . {}\n", shell_quoted(folder), example));
}

}  // namespace clyoke::cli
