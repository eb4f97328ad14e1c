#include "cli/commands.h"
#include "clyoke/error.h"

namespace clyoke::cli {

void tune_command(Arguments /*arguments*/) {
  throw Error(ErrorKind::arguments, "tune is not available yet");
}

}  // namespace clyoke::cli
