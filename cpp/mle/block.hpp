// The kernel of the pass: the sums of one block of values, small enough to stay in the L1 cache.
#pragma once

#include <cstddef>

#include "mle/sums.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::mle {

// At most 1,000 mantissas, each under 2, may meet in one product, and the narrowest kernel keeps
// eight products.
inline constexpr std::size_t kBlock = 2048;

struct BlockKernels {
  // Fills `out` from 1 to kBlock values, or returns false if the recipe does not allow them all.
  // A total that overflows is left as it is, for the caller to find. `next` is where the block
  // after this one lies before any conversion, and is only prefetched.
  bool (*summarise)(const double* values, std::size_t size, const Values& next,
                    const Recipe& recipe, SampleSums& out);

  template <simd::Isa>
  static const BlockKernels& build();
};

}  // namespace steinbound::mle
