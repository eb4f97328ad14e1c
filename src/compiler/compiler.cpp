#include "compiler/compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "base/lru_cache.h"
#include "clyoke/error.h"
#include "compiler/helper_process.h"

namespace clyoke::compiler {
namespace {

/// The answer to one request, which one thread at a time may look at or work out.
template <class Answer>
class Entry {
 public:
  Entry(AnswerKey key, const Interrupt& interrupt)
      : slot_(slots().keep(key, std::make_shared<Slot>())) {
    std::unique_lock lock(slot_->mutex);
    while (slot_->is_taken) {
      interrupt.throw_if_raised();
      slot_->freed.wait_for(lock, std::chrono::milliseconds(50));
    }
    slot_->is_taken = true;
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry() {
    const std::scoped_lock lock(slot_->mutex);
    slot_->is_taken = false;
    slot_->freed.notify_all();
  }

  std::shared_ptr<const Answer>& answer() { return slot_->answer; }

 private:
  struct Slot {
    std::mutex mutex;
    std::condition_variable freed;
    bool is_taken = false;
    std::shared_ptr<const Answer> answer;
  };
  using Slots = LruCache<AnswerKey, std::shared_ptr<Slot>>;

  /// Never destroyed, since threads that nobody joins use it.
  static Slots& slots() {
    static auto* const all = new Slots(128);
    return *all;
  }

  std::shared_ptr<Slot> slot_;
};

std::string hash_of(const std::optional<SourceFile>& file) {
  return file ? Hash().add(file->shown, file->text, file->identity).hex() : "";
}

bool is_current(const Manifest& manifest, Host& host) {
  // In order, since a changed file may no longer name those after it.
  return std::ranges::all_of(manifest.files, [&](const auto& file) {
    return hash_of(host.read(file.first)) == file.second;
  });
}

/// Returns false if the helper crashed, and left only a draft.
bool ask_helper(const Source& source, Host& host, const Interrupt& interrupt, Manifest& manifest) {
  HelperProcess helper(interrupt);
  helper.send(encode<Request>(source));
  while (std::optional<Reply> reply = helper.next_reply()) {
    if (const auto* name = std::get_if<FileName>(&*reply)) {
      const std::optional<SourceFile> file = host.read(*name);
      manifest.files.emplace_back(*name, hash_of(file));
      helper.send(encode(file));
    } else if (const auto* question = std::get_if<MacroQuestion>(&*reply)) {
      helper.send(encode(host.ask_driver(question->names)));
    } else if (auto* draft = std::get_if<Draft>(&*reply)) {
      manifest.analysis = std::move(draft->analysis);
    } else {
      manifest.analysis = std::get<Analysis>(std::move(*reply));
      return true;
    }
  }
  if (!manifest.analysis.text.empty()) return false;
  throw Error(ErrorKind::job, "clyoke-compiler crashed before it had read the kernel's source");
}

std::shared_ptr<const RewrittenKernel> ask_for_kernel(const RewriteRequest& wanted,
                                                      const std::string& subject,
                                                      const Store& store,
                                                      const Interrupt& interrupt) {
  const std::string request = encode<Request>(wanted);
  const auto key = AnswerKey::of(helper_identity(), request);
  Entry<RewrittenKernel> entry(key, interrupt);
  if (entry.answer()) return entry.answer();

  std::optional<Reply> reply;
  if (const std::optional<std::string> stored = store.load(key)) {
    reply = decode<Reply>(*stored);
  } else {
    HelperProcess helper(interrupt);
    helper.send(request);
    reply = helper.next_reply();
    if (!reply) throw Error(ErrorKind::job, "clyoke-compiler crashed on " + subject);
    store.save(key, encode(*reply));
  }
  entry.answer() = std::make_shared<RewrittenKernel>(std::get<RewrittenKernel>(std::move(*reply)));
  return entry.answer();
}

}  // namespace

std::shared_ptr<const Analysis> analyse(const Source& source, Host& host, const Store& store,
                                        const Interrupt& interrupt) {
  auto key = AnswerKey::of(helper_identity(), encode<Request>(source));
  // Many programs have the same names, and should not take turns in one entry.
  for (const std::string& file : source.files) key.hash.add(hash_of(host.read({file})));

  Entry<Manifest> entry(key, interrupt);
  std::shared_ptr<const Manifest>& kept = entry.answer();
  if (kept && is_current(*kept, host)) return {kept, &kept->analysis};
  const std::optional<std::string> stored = store.load(key);
  auto manifest = std::make_shared<Manifest>(stored ? decode<Manifest>(*stored) : Manifest());
  if (!stored || !is_current(*manifest, host)) {
    *manifest = {};
    if (ask_helper(source, host, interrupt, *manifest)) store.save(key, encode(*manifest));
  }
  kept = manifest;
  return {kept, &kept->analysis};
}

std::shared_ptr<const RewrittenKernel> rewrite(const Analysis& analysis, const Rewrite& changes,
                                               const Store& store, const Interrupt& interrupt) {
  return ask_for_kernel({analysis.text, analysis.dialect, changes},
                        fmt::format("kernel '{}'", changes.kernel), store, interrupt);
}

std::shared_ptr<const RewrittenKernel> fuse(const Analysis& analysis, const Fusion& fusion,
                                            const Store& store) {
  return ask_for_kernel({analysis.text, analysis.dialect, fusion}, "the loop", store, {});
}

}  // namespace clyoke::compiler
