#include "device/feeder.h"

#include <doctest/doctest.h>

#include <stdexcept>

namespace clyoke::device {
namespace {

/// The work of a run that is dropped just as the feeder asks it for a task.
class VanishingSource : public TaskSource {
 public:
  std::shared_ptr<Client> client = std::make_shared<Client>(1);
  mutable std::shared_ptr<VanishingSource> last_owner;

  bool has_task() const override {
    last_owner.reset();
    return true;
  }
  Task take_task() override { throw std::logic_error("a dropped run was given a turn"); }
};

TEST_CASE("a run that ends while the feeder looks at it gets no turn") {
  Feeder feeder(Polling::sparing);
  auto source = std::make_shared<VanishingSource>();
  const std::weak_ptr<Client> client = source->client;
  VanishingSource& held = *source;
  held.last_owner = std::move(source);
  feeder.attach(held.last_owner, held.client);
  feeder.wake();
  REQUIRE(feeder.wait_until_idle(Clock::now() + std::chrono::minutes(1)));
  CHECK(client.expired());
}

}  // namespace
}  // namespace clyoke::device
