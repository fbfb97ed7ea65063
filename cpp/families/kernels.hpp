// The arithmetic of the built-in test families, on a block of values at a time.
#pragma once

#include <cstdint>
#include <span>

#include "simd/dispatch.hpp"

namespace steinbound::families {

// Even slots over a range, with everything outside it in the first and the last.
struct Slots {
  double start, scale, last;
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
