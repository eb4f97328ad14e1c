
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "cli/json.h"

namespace clyoke::cli {
namespace {

constexpr std::array<const char*, 7> activity_names = {"upload", "kernel", "download", "read",
                                                       "write",  "open",   "compile"};

bool is_on_lane(const Span& span) {
  return span.activity <= Activity::download;
}

std::string track_of(const Span& span) {
  if (is_on_lane(span)) return fmt::format("lane {}", span.lane);
  if (span.activity == Activity::read) return "reading";
  return span.activity == Activity::write ? "writing" : "start-up";
}

/// Viewers drop events that partly overlap on one row, so a track gets as many rows as it needs.
class TraceWriter {
 public:
  void name_process(std::size_t process, const std::string& name) {
    add(fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", process,
                    json_string(name)));
  }

  /// Spans must come in the order of their beginnings.
  void add_span(const Span& span) {
    const std::size_t process = span.device ? *span.device + 1 : 0;
    Row& row = row_for(span, process);
    // A lane's commands never overlap, but moving each to the host's clock shifts it a little.
    const double begin_us = std::max(span.begin_s * 1e6, row.end_us);
    row.end_us = std::max(span.end_s * 1e6, begin_us);
    const char* activity = activity_names.at(static_cast<std::size_t>(span.activity));
    const bool has_name = !span.what.empty() && (span.activity == Activity::kernel || !span.device);
    add(fmt::format(
        R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}})",
        json_string(has_name ? span.what : activity), activity, process, row.thread, begin_us,
        std::max(row.end_us - begin_us - 0.002, 0.0)));
  }

  std::string finish() const { return "{\"traceEvents\":[\n" + events_ + "\n]}\n"; }

 private:
  struct Row {
    std::size_t thread;
    double end_us = 0;
  };

  Row& row_for(const Span& span, std::size_t process) {
    const std::string track = track_of(span);
    std::vector<Row>& rows = rows_[{process, track}];
    for (Row& row : rows) {
      if (is_on_lane(span) || row.end_us <= span.begin_s * 1e6) return row;
    }
    add(fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})",
                    process, ++threads_, track));
    return rows.emplace_back(Row{threads_});
  }

  void add(const std::string& event) { events_ += (events_.empty() ? "" : ",\n") + event; }

  std::map<std::pair<std::size_t, std::string>, std::vector<Row>> rows_;
  /// Above any process's number, since viewers take a thread with that number for its main one.
  std::size_t threads_ = 100'000;
  std::string events_;
};

}  // namespace

std::string trace_of(const Report& report) {
  TraceWriter writer;
  writer.name_process(0, "host");
  for (std::size_t i = 0; i < report.devices.size(); ++i) {
    writer.name_process(i + 1, report.devices[i].id + " " + report.devices[i].name);
  }
  if (report.discovery_s > 0) {
    writer.add_span(
        {.activity = Activity::open, .what = "finding drivers", .end_s = report.discovery_s});
  }
  std::vector<Span> spans = report.timeline;
  std::ranges::stable_sort(spans, {}, &Span::begin_s);
  for (const Span& span : spans) writer.add_span(span);
  return writer.finish();
}

}  // namespace clyoke::cli
