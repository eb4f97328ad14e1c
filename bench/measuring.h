// What the benchmarks in C++ share. They print a name and a number on each line.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The shortest of some rounds, since a ceiling should flatter the hardware.
template <class Work>
double best_seconds(int rounds, Work work) {
  double best = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) {
    const double began = seconds_now();
    work();
    best = std::min(best, seconds_now() - began);
  }
  return best;
}

inline void print_figure(const char* name, double value) {
  std::printf("%s %.9g\n", name, value);
}
