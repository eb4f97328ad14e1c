#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/hash.h"
#include "base/interrupt.h"
#include "compiler/analysis.h"
#include "compiler/fusion.h"
#include "compiler/rewrite.h"
#include "compiler/source.h"

// The requests that the helper program answers. They block, and any thread may make them.
// Answers are kept by content, in memory and in a `Store`, and equal requests share one helper.
namespace clyoke::compiler {

using AnswerKey = Key<struct Answer>;

/// Keeps answers beyond the process. This one keeps nothing.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  virtual std::optional<std::string> load(AnswerKey /*key*/) const { return std::nullopt; }
  virtual void save(AnswerKey /*key*/, const std::string& /*bytes*/) const {}
};

/// Asks `host` for every file that the answer depends on, even if the answer is a kept one. Throws
/// ErrorKind::job if the source cannot be preprocessed, or takes the helper over a limit.
std::shared_ptr<const Analysis> analyse(const Source& source, Host& host, const Store& store = {},
                                        const Interrupt& interrupt = {});

/// The kernel must have a footprint.
std::shared_ptr<const RewrittenKernel> rewrite(const Analysis& analysis, const Rewrite& changes,
                                               const Store& store = {},
                                               const Interrupt& interrupt = {});
/// If the kernels cannot be fused, the answer has no text, and its `forms` have the obstacle.
std::shared_ptr<const RewrittenKernel> fuse(const Analysis& analysis, const Fusion& fusion,
                                            const Store& store = {});

}  // namespace clyoke::compiler
