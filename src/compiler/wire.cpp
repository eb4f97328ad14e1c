#include "compiler/wire.h"

#include <poll.h>
#include <sys/socket.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <cerrno>
#include <sstream>

// The binding stops compiling when a type gains a member that is not listed here.
#define CLYOKE_MEMBERS(Type, ...)                 \
  template <class Archive>                        \
  void serialize(Archive& archive, Type& whole) { \
    auto& [__VA_ARGS__] = whole;                  \
    archive(__VA_ARGS__);                         \
  }

namespace clyoke {

CLYOKE_MEMBERS(VectorType, scalar, lanes, is_packed)
CLYOKE_MEMBERS(ArgumentSignature, name, passing, is_const, type_name, type, size, row_length,
               declared_count, initial_value)
CLYOKE_MEMBERS(KernelSignature, name, arguments, required_local, largest_group, private_bytes,
               local_bytes)

namespace compiler {

CLYOKE_MEMBERS(SourceLine, file, line)
CLYOKE_MEMBERS(Node, op, bits, number, operands, guards)
CLYOKE_MEMBERS(Guard, parent, condition, holds)
CLYOKE_MEMBERS(Loop, parent, entry, repeat, counter, has_shifts, ends_with_test)
CLYOKE_MEMBERS(MemoryObject, name, argument, bytes, element_bytes)
CLYOKE_MEMBERS(MemoryAccess, object, kind, uses_result, swap_loop, bytes, offset, addend, guard,
               loop, place)
CLYOKE_MEMBERS(ValueUse, value, guard, place)
CLYOKE_MEMBERS(Footprint, nodes, guards, loops, objects, accesses, uses, prints, shares_memory,
               is_grid_stride)

CLYOKE_MEMBERS(Rewrite::Carry, argument, is_signed, bits)
CLYOKE_MEMBERS(TaskRequest, register_lanes, group)
CLYOKE_MEMBERS(Rewrite, kernel, shifted_dimension, windows, checked, carries, tasks,
               compute_capability, required_group, is_repeatable)
CLYOKE_MEMBERS(Fusion::Argument, kind, index)
CLYOKE_MEMBERS(Fusion::Call, rewrite, arguments, dimensions, group, condition)
CLYOKE_MEMBERS(Fusion::Copy, from, to)
CLYOKE_MEMBERS(Fusion::Meeting, ends_step)
CLYOKE_MEMBERS(Fusion::Swap, one, other)
CLYOKE_MEMBERS(Fusion::Test, block, type)
CLYOKE_MEMBERS(Fusion, actions, tests, blocks, columns, group_items, compute_capability)
CLYOKE_MEMBERS(HiddenArgument, kind, argument, call)
CLYOKE_MEMBERS(TaskForms, lanes, obstacle, frame_bytes, has_plain)
CLYOKE_MEMBERS(RewrittenKernel, text, name, hidden, forms)

CLYOKE_MEMBERS(FileName, path, is_built_in)
CLYOKE_MEMBERS(SourceFile, shown, text, identity)
CLYOKE_MEMBERS(Source, preludes, files, include_folders, kernels, language, given_names,
               loaded_arguments, driver, extensions, has_fp64)
CLYOKE_MEMBERS(Dialect, has_fp64, definitions, language, given_names, loaded_arguments)
CLYOKE_MEMBERS(Analysis, text, dialect, errors, kernels)

CLYOKE_MEMBERS(RewriteRequest, text, dialect, rewrite)
CLYOKE_MEMBERS(MacroQuestion, names)
CLYOKE_MEMBERS(Draft, analysis)
CLYOKE_MEMBERS(Failure, message)
CLYOKE_MEMBERS(Manifest, files, analysis)

template <class Archive>
void serialize(Archive& archive, KernelInfo& kernel) {
  archive(static_cast<KernelSignature&>(kernel), kernel.footprint, kernel.obstacle, kernel.language,
          kernel.launch_bound);
}

template <class Message>
std::string encode(const Message& message) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(message);
  return std::move(bytes).str();
}

template <class Message>
Message decode(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  Message message;
  cereal::BinaryInputArchive{stream}(message);
  return message;
}

template std::string encode(const Request&);
template Request decode(std::string_view);
template std::string encode(const Reply&);
template Reply decode(std::string_view);
template std::string encode(const std::optional<SourceFile>&);
template std::optional<SourceFile> decode(std::string_view);
template std::string encode(const Macros&);
template Macros decode(std::string_view);
template std::string encode(const Manifest&);
template Manifest decode(std::string_view);

void Channel::send(std::string_view message) {
  const std::uint64_t size = message.size();
  write_all({reinterpret_cast<const char*>(&size), sizeof(size)});
  write_all(message);
}

std::optional<std::string> Channel::receive() {
  std::uint64_t size = 0;
  if (!read_all(reinterpret_cast<char*>(&size), sizeof(size)) || size > most_bytes) {
    return std::nullopt;
  }
  std::string message(size, '\0');
  if (!read_all(message.data(), size)) return std::nullopt;
  return message;
}

void Channel::write_all(std::string_view bytes) {
  while (!bytes.empty()) {
    interrupt_.wait_for(socket_.get(), POLLOUT);
    const ssize_t sent =
        ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EINTR && errno != EAGAIN) return;
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

bool Channel::read_all(char* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    interrupt_.wait_for(socket_.get(), POLLIN);
    const ssize_t got = recv(socket_.get(), bytes + done, size - done, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN)) return false;
    if (got > 0) done += got;
  }
  return true;
}

}  // namespace compiler
}  // namespace clyoke
