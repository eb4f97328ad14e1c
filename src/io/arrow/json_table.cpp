// JSON Lines have no schema, and a field may first appear, or first hold a fraction, in any line.
// So files are read twice, first for the types. A pipe's first lines must tell those.
#include <algorithm>
#include <deque>

#include "base/pipeline.h"
#include "data/arrow_import.h"
#include "io/arrow/file_table.h"
#include "io/file/encoding.h"

namespace clyoke::io {
namespace {

constexpr std::size_t json_block_bytes = std::size_t{1} << 20;
constexpr std::size_t longest_json_line = std::size_t{64} << 20;
constexpr std::uint64_t lines_that_tell_types = 10'000;

/// Cuts files into blocks of whole lines.
class JsonBlocks {
 public:
  JsonBlocks(InputFiles files, const StopSignal& stop) : files_(std::move(files)), stop_(stop) {}

  bool would_wait() const { return file_ && !file_->stream().has_arrived(); }

  /// It has what has arrived, if that is less than a block.
  std::optional<plugin::JsonBlock> next(std::uint64_t most_lines = UINT64_MAX) {
    while (!file_ || file_->stream().peek(1).empty()) {
      if (opened_ == files_.size()) return std::nullopt;
      file_ = std::make_unique<UnpackedFile>(files_[opened_++], stop_);
      begin_text(file_->stream());
      line_ = 1;
    }
    Stream& stream = file_->stream();
    std::string_view text = whole_lines(stream);
    plugin::JsonBlock block{stream.name(), line_};
    std::size_t end = 0;
    for (; end < text.size() && line_ - block.first_line < most_lines; ++line_) {
      end = std::min(text.find('\n', end), text.size() - 1) + 1;
    }
    block.text = text.substr(0, end);
    stream.skip(end);
    return block;
  }

 private:
  std::string_view whole_lines(Stream& stream) const {
    std::size_t end = 0;
    for (std::string_view seen;;) {
      const std::string_view ahead = stream.peek(seen.size() + 1);
      if (ahead.size() == seen.size()) return ahead;
      const std::size_t last = ahead.substr(seen.size()).rfind('\n');
      if (last != ahead.npos) end = seen.size() + last + 1;
      seen = ahead;
      if (end > 0 && (seen.size() >= json_block_bytes || !stream.can_fetch())) {
        return seen.substr(0, end);
      }
      if (seen.size() > longest_json_line) {
        refuse_line(stream.name(), line_, "is longer than {} MiB", longest_json_line >> 20);
      }
    }
  }

  const InputFiles files_;
  const StopSignal& stop_;
  std::size_t opened_ = 0;
  std::unique_ptr<UnpackedFile> file_;
  std::uint64_t line_ = 1;
};

class JsonTable final : public FileTable {
 public:
  JsonTable(const InputFiles& files, const ReadContext& context)
      : FileTable(context),
        blocks_(files, stop_),
        schema_(plugin::library().infer_json({})),
        parsing_(threads_) {
    all_plain(files) ? infer_from_all(files) : infer_from_first_lines();
    adopt_fields(files.front()->name(), import_field(*schema_->schema()).children);
  }

  std::optional<RecordBatch> next() override {
    while (parsing_.empty() || (!parsing_.is_full() && !blocks_.would_wait())) {
      std::optional<plugin::JsonBlock> block = next_block();
      if (!block) break;
      parsing_.push([this, block = std::move(*block)] {
        Owned<ArrowArray> array = schema_->parse(block, selected_);
        return Parsed{import_batch(array.release(), selected_of(fields())),
                      block.first_line == 1 ? block.name : ""};
      });
    }
    if (parsing_.empty()) return std::nullopt;
    Parsed parsed = parsing_.pop();
    if (!parsed.begun_file.empty()) note_start(parsed.begun_file, rows_);
    rows_ += parsed.batch.rows;
    return std::move(parsed.batch);
  }

 private:
  struct Parsed {
    RecordBatch batch;
    std::string begun_file;
  };

  void infer_from_all(const InputFiles& files) {
    JsonBlocks blocks(files, stop_);
    Pipeline<std::unique_ptr<plugin::JsonSchema>> inferring(threads_);
    while (auto block = blocks.next()) {
      if (inferring.is_full()) schema_->merge(*inferring.pop());
      inferring.push([block = std::move(*block)] { return plugin::library().infer_json(block); });
    }
    while (!inferring.empty()) schema_->merge(*inferring.pop());
  }

  void infer_from_first_lines() {
    std::size_t bytes = 0;
    for (std::uint64_t lines = 0; lines < lines_that_tell_types && bytes < longest_json_line;) {
      auto block = blocks_.next(lines_that_tell_types - lines);
      if (!block) return;
      lines += static_cast<std::uint64_t>(std::ranges::count(block->text, '\n'));
      bytes += block->text.size();
      schema_->merge(*plugin::library().infer_json(*block));
      held_.push_back(std::move(*block));
    }
  }

  std::optional<plugin::JsonBlock> next_block() {
    if (held_.empty()) return blocks_.next();
    plugin::JsonBlock block = std::move(held_.front());
    held_.pop_front();
    return block;
  }

  JsonBlocks blocks_;
  std::deque<plugin::JsonBlock> held_;
  std::unique_ptr<plugin::JsonSchema> schema_;
  std::uint64_t rows_ = 0;
  Pipeline<Parsed> parsing_;
};

}  // namespace

std::unique_ptr<TableReader> open_json_table(const std::vector<std::string>& paths,
                                             const ReadContext& context) {
  return std::make_unique<JsonTable>(open_files(paths), context);
}

}  // namespace clyoke::io
