#include "cli/oclgrind_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>
#include <string_view>

namespace clyoke::cli {
namespace {

/// A kind of message, by the words in its first line.
struct Complaint {
  std::string_view words;
  std::string_view kind;
  std::string_view deed;
  std::string_view advice;
};

constexpr std::array complaints = {
    Complaint{"is not aligned", "unaligned", "uses a pointer that is not aligned to its type",
              "Use vload and vstore for vectors at any address."},
    Complaint{"Unaligned", "unaligned", "uses a pointer that is not aligned to its type", ""},
    Complaint{"Invalid read", "read-out-of-bounds", "reads out of bounds", ""},
    Complaint{"Invalid write", "write-out-of-bounds", "writes out of bounds", ""},
    Complaint{"exceeds static array size", "index", "indexes an array beyond its size", ""},
    Complaint{"Read-write data race", "race", "has one work-item read what another writes",
              "Put a barrier between the two, or write to a second buffer."},
    Complaint{"Write-write data race", "race",
              "has two work-items write different values to one place",
              "Give each work-item a place of its own, or use an atomic function."},
    Complaint{"divergence", "barrier", "has a barrier that only some of a work-group reach",
              "Every work-item must reach it, so none may return before it."},
};

constexpr std::string_view fatal_heading = "OCLGRIND FATAL ERROR";

/// A message is a heading and the lines that follow it, each after a tab.
struct LogMessage {
  std::string heading;
  std::string kernel;
  /// As FILE:LINE. A race has two.
  std::vector<std::string> places;
};

/// Reads "At line 6 (column 17) of my.cl:".
std::optional<std::string> place_in(const std::string& line) {
  constexpr std::string_view before_number = "\tAt line ";
  constexpr std::string_view before_file = " of ";
  const std::size_t file = line.find(before_file);
  if (!line.starts_with(before_number) || file == std::string::npos) return std::nullopt;
  return line.substr(file + before_file.size()) +
         line.substr(before_number.size(),
                     line.find(' ', before_number.size()) - before_number.size());
}

std::vector<LogMessage> messages_in(const std::string& log) {
  std::vector<LogMessage> messages;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty() && line.front() != '\t') messages.push_back({line});
    if (messages.empty()) continue;
    if (line.starts_with("\tKernel:")) messages.back().kernel = line.substr(line.rfind(' ') + 1);
    if (const auto place = place_in(line)) messages.back().places.push_back(*place);
  }
  return messages;
}

Finding finding_from(LogMessage message) {
  const auto is_in_heading = [&](std::string_view words) {
    return message.heading.find(words) != std::string::npos;
  };
  const auto* known = std::ranges::find_if(complaints, is_in_heading, &Complaint::words);
  const Complaint complaint =
      known != complaints.end() ? *known : Complaint{"", "failure", message.heading, ""};
  std::string space;
  for (const char* name : {"global", "constant", "local", "private"}) {
    if (is_in_heading(fmt::format(" {} memory", name))) space = fmt::format(" in {} memory", name);
  }
  std::ranges::sort(message.places);
  message.places.erase(std::ranges::unique(message.places).begin(), message.places.end());
  return {std::string(complaint.kind),
          fmt::format("{}{}kernel '{}' {}{}", fmt::join(message.places, " and "),
                      message.places.empty() ? "" : ": ", message.kernel, complaint.deed, space),
          std::string(complaint.advice)};
}

}  // namespace

std::vector<Finding> oclgrind_findings(const std::string& log) {
  std::vector<Finding> findings;
  for (LogMessage& message : messages_in(log)) {
    if (message.kernel.empty() || message.heading.starts_with(fatal_heading)) continue;
    findings.push_back(finding_from(std::move(message)));
  }
  return findings;
}

std::string oclgrind_failure(const std::string& log) {
  const std::size_t heading = log.find(fatal_heading);
  if (heading == std::string::npos) return "";
  std::istringstream lines(log.substr(heading));
  std::string cause;
  std::getline(lines, cause);
  std::getline(lines >> std::ws, cause);
  return cause.empty() ? std::string(fatal_heading) : cause;
}

}  // namespace clyoke::cli
