#pragma once

#include "clyoke/report.h"

namespace clyoke::analyze {

/// Sets the report's `limit` and `advice` from its measurements.
void name_limit(Report& report);

}  // namespace clyoke::analyze
