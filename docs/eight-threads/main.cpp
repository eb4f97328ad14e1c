// Eight threads share one Engine, and each gets an even part of every device's time.
#include <clyoke/engine.h>

#include <cstdio>
#include <future>
#include <numeric>
#include <string>
#include <vector>

constexpr const char* source = R"(
  kernel void scale(global const int* x, global int* y, int factor) {
    size_t i = get_global_id(0);
    y[i] = factor * x[i];
  })";

long scaled_sum(clyoke::Engine& engine, const clyoke::Job& job, int factor) {
  std::vector<int> x(100'000);
  std::vector<int> y(x.size());
  std::iota(x.begin(), x.end(), 1);

  clyoke::RunOptions options;
  options.inputs = {clyoke::Input::of(x)};
  options.outputs = {clyoke::Output::into(y)};
  options.values = {{"factor", std::to_string(factor)}};
  engine.submit(job, options).wait();
  return std::accumulate(y.begin(), y.end(), 0L);
}

int main() try {
  clyoke::Engine engine;
  const clyoke::Job job = clyoke::Job::from_source(source);
  std::vector<std::future<long>> sums;
  for (int factor = 1; factor <= 8; ++factor) {
    sums.push_back(std::async(std::launch::async, scaled_sum, std::ref(engine), job, factor));
  }
  for (std::future<long>& sum : sums) std::printf("%ld\n", sum.get());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
