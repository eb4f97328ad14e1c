#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyze/workload.h"
#include "clyoke/analysis.h"

namespace clyoke::analyze {

/// All that a sample gave for one output, total or saved state, as a run would write it.
struct Answer {
  std::string name;
  /// X itself, or the X_at of a total.
  job::BufferPart part;
  Scalar type = Scalar::u8;
  /// The type that the kernel computed it in. A sum is kept in a wider one.
  Scalar precision = Scalar::u8;
  /// It has a row for each record.
  bool is_streamed = false;
  /// The values in each row.
  std::uint64_t width = 1;
  /// Its values lie in `lines` rather than in `bytes`.
  bool is_text = false;
  std::vector<std::byte> bytes;
  std::vector<std::string> lines;

  std::uint64_t size() const { return is_text ? lines.size() : bytes.size() / size_of(type); }
  /// How a message shows that value, and where it stands, such as "'y' at record 7".
  std::string value_at(std::uint64_t index) const;
  std::string place_of(std::uint64_t index) const;
  std::optional<std::uint64_t> record_of(std::uint64_t index) const;
};

/// Outputs, then totals, or else saved states. An X_at follows its X.
using Answers = std::vector<Answer>;

struct Difference {
  /// Which of the answers, and its first value that differs.
  std::size_t answer = 0;
  std::uint64_t index = 0;
  /// How many of its values do.
  std::uint64_t count = 0;
};

/// The first disagreement in each answer that has one, as far as both sides go.
std::vector<Difference> differences(const Answers& one, const Answers& other,
                                    const Tolerance& tolerance);

/// Reads known answers from files such as `-o` would write. They come in the order and the types of
/// `like`, with nothing for an answer that no file holds. Throws ErrorKind::input for a bad file.
std::vector<std::optional<Answer>> read_expected(const Workload& workload, const Answers& like,
                                                 const std::vector<Output>& files);

}  // namespace clyoke::analyze
