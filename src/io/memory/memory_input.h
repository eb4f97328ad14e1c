#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clyoke/array.h"
#include "io/store/bytes.h"

// Reads the caller's memory as files are read. An array is converted to a buffer's type, and where
// that is left out, as for text or structs, its bytes count as they are.
namespace clyoke::io {

/// Whether `paths` name borrowed buffers. Throws for some of those and some files.
bool names_memory(const std::vector<std::string>& paths, const ReadContext& context);

/// Whether they name one that comes in pieces, and so needs `spool_pieces`.
bool comes_in_pieces(const std::vector<std::string>& paths, const ReadContext& context);

/// The shape of one that does not. Plain bytes are taken to hold values of `type`.
Shape borrowed_shape(const std::string& name, Scalar type, const ReadContext& context);

Segment borrowed_segment(const std::string& name, std::optional<Scalar> type,
                         const ReadContext& context);

struct PieceRules {
  std::optional<Scalar> type;
  /// Each piece is whole lines, whose last need not end with a line feed.
  bool is_text = false;
  /// Sees each piece before it is ready.
  std::function<void(const Shape&)> inspect = [](const Shape&) {};
};

std::unique_ptr<ByteStore> spool_pieces(const std::string& name, PieceRules rules,
                                        const ReadContext& context);

/// Fills `into`, which has room for just that many values of `type`. Errors call the array `name`.
void read_converted(const ArrayView& array, Scalar type, const std::string& name,
                    std::span<std::byte> into);

}  // namespace clyoke::io
