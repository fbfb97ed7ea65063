// 1 / √x and 1 / x for x near a known base. Within a block a count or a sum of squares hardly
// moves, and a short Taylor polynomial is then as accurate as a root and a division, and several
// times as fast. Include only from paths.simd.cpp and what it lists.
#pragma once

#include <cmath>

#include "simd/batch.hpp"

namespace steinbound::stream {
namespace {

// The numbers base + offset, for offsets of at most `spread` in size.
struct Near {
  double base;
  double spread;

  // Whether offset / base is under `reach`, and the base's powers are safely in range.
  bool within(double reach) const {
    return spread < reach * base && base > 0x1p-200 && base < 0x1p200;
  }
};

// factor (base + offset)^(-Halves / 2). Degree 0 stands for no polynomial.
template <int Halves, int Degree>
class InversePower {
 public:
  XSIMD_INLINE InversePower(Near near, double factor) : base_(near.base), coefficients_{factor} {
    if constexpr (Degree > 0) {
      const double inverse = 1 / near.base;
      coefficients_[0] *= Halves == 1 ? std::sqrt(inverse) : inverse;
      for (int k = 1; k <= Degree; ++k) {
        coefficients_[k] = coefficients_[k - 1] * (inverse * ((1 - Halves / 2.0 - k) / k));
      }
    }
  }

  XSIMD_INLINE simd::Batch operator()(simd::Batch offset) const {
    simd::Batch sum = coefficients_[Degree];
    if constexpr (Degree == 0)
      return sum / (Halves == 1 ? xsimd::sqrt(offset + base_) : offset + base_);
    for (int k = Degree - 1; k >= 0; --k)
      sum = xsimd::fma(sum, offset, simd::Batch(coefficients_[k]));
    return sum;
  }

 private:
  double base_;
  double coefficients_[Degree + 1];
};

template <int Degree>
struct Powers {
  XSIMD_INLINE static InversePower<1, Degree> inverse_root(Near near, double factor = 1) {
    return {near, factor};
  }
  XSIMD_INLINE static InversePower<2, Degree> inverse(Near near, double factor = 1) {
    return {near, factor};
  }
};

// Calls body(powers) with the lowest degree whose remainder is at most 2^-48 for both ranges.
template <class Body>
XSIMD_INLINE void with_powers(Near one, Near other, Body body) {
  if (one.within(0x1p-16) && other.within(0x1p-16)) return body(Powers<2>{});
  if (one.within(0x1p-12) && other.within(0x1p-12)) return body(Powers<3>{});
  if (one.within(0x1p-8) && other.within(0x1p-8)) return body(Powers<5>{});
  body(Powers<0>{});
}

template <class Body>
XSIMD_INLINE void with_powers(Near near, Body body) {
  with_powers(near, near, body);
}

}  // namespace
}  // namespace steinbound::stream
