#include "exec/errors.h"

#include <fmt/core.h>

#include <new>
#include <set>

namespace clyoke::exec {

Error as_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::device, "the host is out of memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::device, error.what()};
  } catch (...) {
    return {ErrorKind::device, "an exception of an unknown type"};
  }
}

Error combined(const Refusals& refusals) {
  std::set<std::string_view> headlines;
  std::string list;
  ErrorKind kind = refusals.front().second.kind();
  for (const auto& [device, why] : refusals) {
    const std::string_view message = why.what();
    if (why.kind() == ErrorKind::device) kind = ErrorKind::device;
    if (headlines.insert(message.substr(0, message.find('\n'))).second) {
      list += fmt::format("\n  {}: {}", device, message);
    }
  }
  if (headlines.size() > 1) return {kind, "no selected device can run this job:" + list};
  const auto& [device, why] = refusals.front();
  return kind == ErrorKind::device ? Error(kind, fmt::format("{}: {}", device, why.what())) : why;
}

}  // namespace clyoke::exec
