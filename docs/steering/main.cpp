// A rod warms a plate. Halfway through it is heated again and lifted off, so it stays hot.
#include <clyoke/engine.h>

#include <iostream>
#include <vector>

int main() try {
  clyoke::Engine engine;
  clyoke::Simulation heat = engine.start(clyoke::Job::open("loop"), {.probes = {"rod[0]"}});
  heat.step(500);

  const std::vector<float> hot(16, 100);
  heat.write(clyoke::Input::of(hot, "rod"));
  heat.set({{"contact", "0"}});
  heat.step(500);

  const clyoke::ArrayView rod = heat.read("rod");
  std::cout << *static_cast<const float*>(rod.data) << " after " << heat.steps() << " steps\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
