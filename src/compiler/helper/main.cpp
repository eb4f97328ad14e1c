// LLVM's thread.h uses <utility> without including it, and this header does include it.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/thread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <new>

#include "compiler/helper/inspect.h"
#include "compiler/helper/pipeline.h"
#include "compiler/wire.h"

namespace clyoke::compiler {
namespace {

[[noreturn]] void end_with(Exit cause) {
  _exit(static_cast<int>(cause));
}

template <class Resource>
void lower_limit(Resource resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

/// Makes the process end with clyoke, or at a limit, and hold nothing of clyoke's open.
void confine() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  closefrom(STDERR_FILENO + 1);
  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_CPU, most_seconds);
  lower_limit(RLIMIT_DATA, most_bytes);
  std::ignore = std::signal(SIGXCPU, [](int) { end_with(Exit::out_of_time); });
  std::set_new_handler([] { end_with(Exit::out_of_memory); });
  llvm::install_bad_alloc_error_handler(
      [](void*, const char*, bool) { end_with(Exit::out_of_memory); });
}

/// The clyoke that started this process.
class Client : public Host {
 public:
  std::optional<SourceFile> read(const FileName& name) override {
    send(name);
    return receive<std::optional<SourceFile>>();
  }
  Macros ask_driver(const std::vector<std::string>& names) override {
    send(MacroQuestion{names});
    return receive<Macros>();
  }

  void send(const Reply& reply) { channel_.send(encode(reply)); }

  template <class Message>
  Message receive() {
    const std::optional<std::string> bytes = channel_.receive();
    if (!bytes) _exit(0);
    return decode<Message>(*bytes);
  }

 private:
  Interrupt never_;
  Channel channel_{Descriptor(STDIN_FILENO), never_};
};

Reply answer(const Request& request, Client& client) {
  try {
    if (const auto* source = std::get_if<Source>(&request)) {
      return analyse_source(*source, client,
                            [&](const Analysis& draft) { client.send(Draft{draft}); });
    }
    const auto& [text, dialect, rewrite] = std::get<RewriteRequest>(request);
    const FlatSource flat{text, dialect};
    return std::visit([&](const auto& it) { return rewrite_source(flat, it); }, rewrite);
  } catch (const std::runtime_error& error) {
    return Failure{error.what()};
  }
}

void serve() {
  Client client;
  client.send(answer(client.receive<Request>(), client));
  // The client ends the process.
  client.receive<Request>();
}

}  // namespace
}  // namespace clyoke::compiler

int main(int count, char** arguments) {
  using namespace clyoke::compiler;
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words.empty() || !words[0].starts_with("--serve=")) return inspect(words);
  if (words[0] != "--serve=" CLYOKE_VERSION) end_with(Exit::other_version);
  confine();
  // Clang and the passes recurse as deeply as the source nests.
  constexpr std::optional<unsigned> stack_bytes = 64U << 20;
  llvm::thread(stack_bytes, serve).join();
}
