#include "exec/output/top_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "data/rows.h"
#include "io/journal/saved_rows.h"

namespace clyoke::exec {
namespace {

struct Contender {
  job::ExactNumber key;
  std::uint64_t row;
};

constexpr auto outranks = [](const Contender& one, const Contender& other) {
  if (one.key.rounded != other.key.rounded) return one.key.rounded > other.key.rounded;
  return one.key.rest != other.key.rest ? one.key.rest > other.key.rest : one.row < other.row;
};

/// They stay in their order. Returns the least of their keys, if there are that many.
std::optional<job::ExactNumber> keep_best(std::vector<Contender>& all, std::uint64_t count) {
  if (all.size() < count) return std::nullopt;
  // Plain numbers are selected several times faster, and leave only the ties to settle.
  std::vector<double> keys(all.size());
  std::ranges::transform(all, keys.begin(), [](const Contender& it) { return it.key.rounded; });
  const auto least = keys.begin() + static_cast<std::ptrdiff_t>(count - 1);
  std::ranges::nth_element(keys, least, std::greater());
  std::vector<Contender> ties;
  std::ranges::copy_if(all, std::back_inserter(ties),
                       [&](const Contender& it) { return it.key.rounded == *least; });
  const auto last = ties.begin() + std::count(keys.begin(), least, *least);
  std::ranges::nth_element(ties, last, outranks);
  std::erase_if(all, [&](const Contender& contender) { return outranks(*last, contender); });
  return last->key;
}

std::vector<Contender> numbered(const std::vector<job::ExactNumber>& keys) {
  std::vector<Contender> all(keys.size());
  for (std::size_t row = 0; row < keys.size(); ++row) all[row] = {keys[row], row};
  return all;
}

bool is_whole_key(double rounded) {
  return std::abs(rounded) < job::exact_integer_limit;
}

/// Finds the best rows of a piece that exceed the floor. It goes backwards while that finds
/// any, so that in rising data it meets the best rows first. The rest goes forwards, which memory
/// serves faster. In falling data, the earlier pieces have set the floor.
class PieceScan {
 public:
  PieceScan(TopRows::Query& query, const RecordBatch& batch, std::optional<job::ExactNumber> floor)
      : query_(query), batch_(batch), floor_(floor) {
    if (!floor) return;
    least_ =
        is_whole_key(floor->rounded) ? std::nextafter(floor->rounded, -least_) : floor->rounded;
  }

  std::vector<Contender> scan(std::uint64_t begin, std::uint64_t end) && {
    constexpr std::uint64_t block = job::BlockEvaluator::most_rows;
    for (bool finds = true; finds && end > begin;) {
      const std::size_t count = std::min(end - begin, block);
      end -= count;
      finds = scan_block(end, count);
    }
    for (; begin < end; begin += block) scan_block(begin, std::min(end - begin, block));
    keep_best(found_, query_.count);
    std::ranges::reverse(found_);
    const auto later = std::ranges::partition_point(found_, [=](auto it) { return it.row < end; });
    std::ranges::sort(found_.begin(), later, {}, &Contender::row);
    return std::move(found_);
  }

 private:
  /// Returns whether some row may be among the best.
  bool scan_block(std::uint64_t first, std::size_t count) {
    std::span<const double> keys = query_.key.values(batch_, first, count);
    if (!keys.empty() && !job::has_at_least(keys, least_)) return false;
    std::span<const double> passes;
    if (query_.filter) passes = query_.filter->values(batch_, first, count);
    if (!keys.empty() && !passes.empty()) {
      keys = job::where_true(passes, keys, passing_keys_);
      if (!job::has_at_least(keys, least_)) return false;
    }
    // Few rows of a block are high, so they are listed without a branch for each.
    std::array<std::uint16_t, job::BlockEvaluator::most_rows> high;
    std::size_t listed = 0;
    for (std::size_t i = 0; i < count; ++i) {
      high[listed] = static_cast<std::uint16_t>(i);
      listed += keys.empty() || keys[i] >= least_ ? 1 : 0;
    }
    while (listed > 0) {
      const std::size_t i = high[--listed];
      if (!passes.empty() && !job::counts_as_true(passes[i])) continue;
      if (query_.filter && passes.empty() && !query_.filter->holds(batch_, first + i)) continue;
      const bool is_known = !keys.empty() && is_whole_key(keys[i]);
      offer(
          {is_known ? job::ExactNumber{keys[i]} : query_.key.value(batch_, first + i), first + i});
    }
    return true;
  }

  void offer(const Contender& contender) {
    const bool is_high = contender.key.rounded >= least_;
    if (!is_high || (floor_ && contender.key <= *floor_)) return;
    found_.push_back(contender);
    constexpr std::uint64_t least_slack = 64;
    if (found_.size() / 2 < std::max(query_.count, least_slack)) return;
    // An earlier row that ties with the last still takes its place.
    if (const auto last = keep_best(found_, query_.count)) least_ = last->rounded;
  }

  TopRows::Query& query_;
  const RecordBatch& batch_;
  std::optional<job::ExactNumber> floor_;
  /// No row whose key rounds to less can be among the best.
  double least_ = -std::numeric_limits<double>::infinity();
  std::vector<Contender> found_;
  std::array<double, job::BlockEvaluator::most_rows> passing_keys_{};
};

/// A table may bring a new dictionary with each batch, so a large one keeps only the entries that
/// are used. The column must be compact.
void trim_dictionaries(Column& column) {
  if (column.nesting != Nesting::dictionary) {
    for (Column& child : column.children) trim_dictionaries(child);
    return;
  }
  constexpr std::uint64_t most_spare_entries = 1024;
  const std::uint64_t rows = rows_in(column);
  if (rows_in(column.children.front()) <= rows + most_spare_entries) return;
  // A missing row holds entry 0.
  std::vector<std::uint64_t> used{0};
  for (std::uint64_t row = 0; row < rows; ++row) {
    if (column.has_value(row)) used.push_back(entry_of(column, row));
  }
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  visit_scalar(column.type, [&]<class Index>(Index) {
    if constexpr (std::is_integral_v<Index>) {
      for (std::uint64_t row = 0; row < rows; ++row) {
        const std::uint64_t entry = column.has_value(row) ? entry_of(column, row) : 0;
        column.values.writable<Index>()[row] =
            static_cast<Index>(std::ranges::lower_bound(used, entry) - used.begin());
      }
    }
  });
  column.children.front() = take(column.children.front(), used);
}

RecordBatch rows_of(const RecordBatch& batch, const std::vector<Contender>& contenders) {
  std::vector<std::uint64_t> rows(contenders.size());
  std::ranges::transform(contenders, rows.begin(), &Contender::row);
  RecordBatch taken = take(batch, rows);
  for (Column& column : taken.columns) trim_dictionaries(column);
  return taken;
}

}  // namespace

TopRows::TopRows(Query query, std::vector<bool> is_kept, std::shared_ptr<ThreadPool> pool)
    : query_(std::move(query)), is_kept_(std::move(is_kept)), pool_(std::move(pool)) {}

void TopRows::add(const RecordBatch& batch) {
  constexpr std::uint64_t piece_rows = std::uint64_t{1} << 17;
  RecordBatch kept{batch.rows, std::vector<Column>(is_kept_.size())};
  for (std::size_t index = 0; index < is_kept_.size(); ++index) {
    if (is_kept_[index]) kept.columns[index] = batch.columns[index];
  }
  for (std::uint64_t done = 0, most_pieces = 0; done < batch.rows;
       done += piece_rows * most_pieces) {
    // A floor from few rows lets many through, and one thread must sort those out.
    most_pieces = std::clamp<std::uint64_t>(rows_seen_ / piece_rows, 1, 4 * pool_->size());
    rows_seen_ += std::min(piece_rows * most_pieces, batch.rows - done);
    std::vector<std::vector<Contender>> pieces(
        std::min<std::uint64_t>((batch.rows - done - 1) / piece_rows + 1, most_pieces));
    while (queries_.size() < pieces.size()) queries_.push_back(query_);
    pool_->for_each(pieces.size(), [&](std::size_t index) {
      const std::uint64_t begin = done + index * piece_rows;
      pieces[index] = PieceScan(queries_[index], batch, floor_)
                          .scan(begin, std::min(begin + piece_rows, batch.rows));
    });
    std::vector<Contender> found;
    for (const auto& piece : pieces) found.insert(found.end(), piece.begin(), piece.end());
    if (found.empty()) continue;
    keep_best(found, query_.count);
    for (const Contender& contender : found) keys_.push_back(contender.key);
    hold(rows_of(kept, found));
    if (keys_.size() / (floor_ ? 2 : 1) >= query_.count) prune();
  }
}

void TopRows::hold(RecordBatch rows) {
  held_bytes_ += rows.bytes() + rows.rows * sizeof(job::ExactNumber);
  parts_.push_back(std::move(rows));
}

void TopRows::prune() {
  if (keys_.empty()) return;
  std::vector<Contender> best = numbered(keys_);
  floor_ = keep_best(best, query_.count);
  keys_.resize(best.size());
  std::ranges::transform(best, keys_.begin(), &Contender::key);
  const RecordBatch all = concatenate(std::exchange(parts_, {}));
  held_bytes_ = 0;
  hold(rows_of(all, best));
}

RecordBatch TopRows::ranked() const {
  if (keys_.empty()) return {0, std::vector<Column>(is_kept_.size())};
  std::vector<Contender> best = numbered(keys_);
  keep_best(best, query_.count);
  std::ranges::sort(best, outranks);
  return rows_of(concatenate(parts_), best);
}

void TopRows::save_to(io::Checkpoint& checkpoint) {
  prune();
  checkpoint.set("top/keys", std::as_bytes(std::span(keys_)));
  if (!keys_.empty()) io::save_rows(checkpoint, "top/", parts_.front());
}

void TopRows::restore_from(const io::Checkpoint& checkpoint) {
  keys_.resize(checkpoint.text("top/keys").size() / sizeof(job::ExactNumber));
  checkpoint.copy_to("top/keys", std::as_writable_bytes(std::span(keys_)));
  if (keys_.empty()) return;
  hold(io::restore_rows(checkpoint, "top/", keys_.size(), is_kept_));
  prune();
}

}  // namespace clyoke::exec
