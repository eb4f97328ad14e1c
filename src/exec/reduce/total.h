#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "io/journal/checkpoint.h"
#include "job/plan.h"

namespace clyoke::exec {

/// The value that each chunk's copy of a total starts from, as bytes.
std::vector<std::byte> identity_of(const job::Buffer& total);

/// A total over the chunks that have been committed. Sums widen to 64 bits; the others keep their
/// type, which holds them exactly.
class Total {
 public:
  /// Told that `record`, counted within the chunk, now leads for value number `index`.
  using OnWin = std::function<void(std::size_t index, std::uint32_t record)>;

  Total(const job::Buffer& buffer, std::size_t values);

  /// Merges the next chunk, which has `count` records from `first` on. `at` is for winners only.
  void merge(const std::byte* values, const std::uint32_t* at, std::uint64_t first,
             std::uint64_t count, const OnWin& on_win);

  void save_to(io::Checkpoint& checkpoint) const;
  void restore_from(const io::Checkpoint& checkpoint);

  const std::string& name() const { return buffer_->name(); }
  Scalar type() const { return type_; }
  const std::vector<std::byte>& values() const { return values_; }
  /// The winning records of the whole input, or -1 where none has won.
  const std::vector<std::int64_t>& winners() const { return winners_; }

 private:
  template <class Number>
  void add(const Number* values);
  template <class Number>
  void keep_extremes(const Number* values, const std::uint32_t* at, std::uint64_t first,
                     std::uint64_t count, const OnWin& on_win);

  const job::Buffer* buffer_;
  std::size_t size_;
  Scalar type_;
  std::vector<std::byte> values_;
  std::vector<std::int64_t> winners_;
};

}  // namespace clyoke::exec
