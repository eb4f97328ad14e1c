#include "cli/commands.h"
#include "clyoke/error.h"

namespace clyoke::cli {

void batch_command(Arguments /*arguments*/) {
  throw Error(ErrorKind::arguments, "batch is not available yet");
}

}  // namespace clyoke::cli
