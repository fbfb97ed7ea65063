// The arithmetic of the built-in test families, on a block of values at a time.
#pragma once

#include <cstdint>
#include <span>

#include "simd/dispatch.hpp"

namespace steinbound::families {

// Slots over the whole line. They are narrowest within `spread` of `middle`, and widen as the
// square of the distance beyond, which suits even knots and the quantiles of heavy tails alike.
struct Slots {
  double middle, spread, last;
};

struct Wave {
  double cos = 0, sin = 0;
};

struct FamilyKernels {
  // The slot of each value. It never falls as the value rises.
  void (*locate)(std::span<const double> values, const Slots& slots, std::int32_t* out);
  // Σ w exp(i ω (x - origin)). Empty weights are all 1.
  Wave (*wave)(std::span<const double> values, std::span<const double> weights, double origin,
               double frequency);

  template <simd::Isa>
  static const FamilyKernels& build();
};

}  // namespace steinbound::families
