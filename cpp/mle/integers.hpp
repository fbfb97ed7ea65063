// The sums of integers or booleans, without converting them.
#pragma once

#include <cstddef>

#include "mle/sums.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::mle {

inline constexpr std::size_t kMostIntegers = std::size_t{1} << 18;

struct IntegerKernels {
  // Fills `out` from 1 to kMostIntegers values. Returns false, and leaves the work to the general
  // kernel, unless they are contiguous native integers that the recipe allows, below 2^44 in size
  // for a total and 2^21 for squares too.
  bool (*summarise)(const Values& values, const Recipe& recipe, SampleSums& out);

  template <simd::Isa>
  static const IntegerKernels& build();
};

}  // namespace steinbound::mle
