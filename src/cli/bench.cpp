#include "cli/commands.h"
#include "clyoke/error.h"

namespace clyoke::cli {

void bench_command(Arguments /*arguments*/) {
  throw Error(ErrorKind::arguments, "bench is not available yet");
}

}  // namespace clyoke::cli
