#include "cli/commands.h"
#include "clyoke/error.h"

namespace clyoke::cli {

void check_command(Arguments /*arguments*/) {
  throw Error(ErrorKind::arguments, "check is not available yet");
}

}  // namespace clyoke::cli
