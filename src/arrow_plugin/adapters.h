#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include <cstdint>
#include <memory>

#include "io/arrow/plugin.h"

// Between the core's types and Arrow's. All of it is for use within a Call.
namespace clyoke::io::plugin {

std::shared_ptr<arrow::io::RandomAccessFile> as_arrow(File file);

/// It fails at the pipe's end, which a complete stream marks before then.
std::shared_ptr<arrow::io::InputStream> as_arrow(Pipe pipe);

class DrainStream final : public arrow::io::OutputStream {
 public:
  explicit DrainStream(Drain drain) : drain_(std::move(drain)) {}

  /// Takes that many bytes for written already.
  void go_on_from(std::uint64_t size) { position_ = static_cast<std::int64_t>(size); }
  /// Drops whatever is written before that position.
  void mute_until(std::uint64_t position) { muted_until_ = static_cast<std::int64_t>(position); }

  using OutputStream::Write;
  arrow::Status Write(const void* bytes, std::int64_t size) override;
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  Drain drain_;
  std::int64_t position_ = 0;
  std::int64_t muted_until_ = 0;
};

Owned<ArrowSchema> exported(const arrow::Schema& schema);
Owned<ArrowArray> exported(const arrow::RecordBatch& batch);
arrow::RecordBatchVector imported(Batches batches, const std::shared_ptr<arrow::Schema>& schema);

}  // namespace clyoke::io::plugin
