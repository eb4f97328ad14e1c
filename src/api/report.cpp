#include "clyoke/report.h"

#include "analyze/limit.h"

namespace clyoke {

void count_earlier_start(Report& report, double seconds) {
  report.wall_s += seconds;
  report.discovery_s += seconds;
  for (DeviceReport& device : report.devices) {
    if (device.ready_s) *device.ready_s += seconds;
  }
  for (Span& span : report.timeline) {
    span.begin_s += seconds;
    span.end_s += seconds;
  }
  analyze::name_limit(report);
}

}  // namespace clyoke
