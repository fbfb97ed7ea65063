// The two ways in which a draft's window sums the values at each of its places.
//
// A sum that no longer `fits` is handed to the sketch. Nothing fits at a place that is barred, so
// its values go to the sketch one by one.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "sketch/kernels.hpp"

namespace steinbound::sketch {

struct WeightedSums {
  static constexpr Load kBarred{INFINITY, 0};
  std::vector<Load> places;

  static const Load* terms(const Block& block, Window window, double factor, Located& out) {
    simd::kernels<SketchKernels>().frame(block, window, factor, out);
    return out.loads;
  }
  static Load most(double mass, Window, double) { return {mass, 0}; }
  static bool fits(Load sum, Load most) { return sum.mass <= most.mass; }
  static bool is_barred(Load sum) { return sum.mass == INFINITY; }
  // A load that has underflowed to nothing is dropped.
  static bool is_filled(Load sum) { return sum.mass > 0; }
  static Load load(Load sum, Window, double) { return sum; }
};

// Without weights, a count and the exact sum of the offsets share one word. That halves the memory
// which the window visits at random, and that is what limits its speed.
struct PackedSums {
  static constexpr std::uint64_t kBarred = std::uint64_t{1} << 63;
  std::vector<std::uint64_t> places;

  static const std::uint64_t* terms(const Block& block, Window window, double, Located& out) {
    simd::kernels<SketchKernels>().pack(block, window, out);
    return out.keys;
  }
  static std::uint64_t most(double mass, Window window, double factor) {
    const auto room = static_cast<double>((kBarred >> window.count_bit()) - 1);
    return static_cast<std::uint64_t>(std::min(room, mass / factor + 1)) << window.count_bit();
  }
  static bool fits(std::uint64_t sum, std::uint64_t most) { return sum < most; }
  static bool is_barred(std::uint64_t sum) { return sum == kBarred; }
  static bool is_filled(std::uint64_t sum) { return sum != 0; }
  static Load load(std::uint64_t sum, Window window, double factor) {
    const auto real = [&](std::uint64_t whole) {
      return static_cast<std::int64_t>(whole) * factor;
    };
    return {real(sum >> window.count_bit()), real(sum & offset_mask(window.count_bit()))};
  }
};

}  // namespace steinbound::sketch
