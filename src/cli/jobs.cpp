#include <fmt/core.h>

#include "cli/flags.h"
#include "cli/text.h"
#include "clyoke/job.h"

namespace clyoke::cli {

void jobs_command(Arguments arguments) {
  const Flags flags(arguments, "", "List the ready jobs and the starters.");
  flags.help_or_expect_words(0, 0);

  Table ready;
  Table starters;
  for (const Job& job : Job::built_in()) {
    const JobDescription description = job.describe();
    (description.is_starter ? starters : ready).push_back({description.name, description.about});
  }
  fmt::print("Ready jobs (clyoke run NAME --help):\n{}\nStarters (clyoke new NAME DIR):\n{}",
             aligned(ready, "  "), aligned(starters, "  "));
}

}  // namespace clyoke::cli
