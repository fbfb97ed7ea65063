// The vector loops over one parameter's draws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "simd/dispatch.hpp"

namespace steinbound::prior {

inline constexpr std::size_t kLagsAtOnce = 8;
// `lagged_products` may read this many values past its input, besides the lags.
inline constexpr std::size_t kOverread = 8;

struct UnitMap {
  double least;
  // NaN unless all the values, and their range, are finite.
  double range;
};

// A map from [0, 1] to whole numbers that never decreases. It is linear within `scale` of `centre`
// and logarithmic beyond, so that heavy tails do not crowd the bulk into a few keys.
struct KeyMap {
  double centre;
  double scale;
  int bits;
};

struct DrawKernels {
  // Writes (x - least) / range, or 0 where the range is 0. `out` may be `x`.
  UnitMap (*to_unit)(std::span<const double> x, double* out);
  // Writes each value's key in the high half of a word, and its index in the low half.
  void (*keys)(std::span<const double> x, KeyMap map, std::uint64_t* out);
  // Writes x less its mean, and returns the mean.
  double (*centre)(std::span<const double> x, double* out);
  double (*dot)(std::span<const double> x, const double* y);
  // x = factors * (x - origin)
  void (*weigh)(std::span<double> x, const double* factors, double origin);
  // out[k] = Σ x[i] x[i + first_lag + k], for k < kLagsAtOnce. Zeros must follow x.
  void (*lagged_products)(std::span<const double> x, std::size_t first_lag, double* out);

  template <simd::Isa>
  static const DrawKernels& build();
};

}  // namespace steinbound::prior
