// Mills' ratio M(t) = Φ(-t) / φ(t) for t >= 0. Include only from *.simd.cpp files.
#pragma once

#include "simd/batch.hpp"

namespace steinbound::stein {
namespace {

using simd::Batch;

struct Mills {
  Batch ratio;    // M
  Batch decline;  // G = -M' = 1 - t M
};

template <std::size_t Size>
XSIMD_INLINE Batch horner(const double (&coefficients)[Size], Batch t) {
  Batch sum(coefficients[0]);
#pragma GCC unroll 16
  for (std::size_t k = 1; k < Size; ++k) sum = xsimd::fma(sum, t, Batch(coefficients[k]));
  return sum;
}

// With 1 / M - t = A / B, both M = B / (t B + A) and G = A / (t B + A) come from one division and
// nothing cancels, where 1 - t M would lose every digit by t = 1e8. The relative error is under
// 3e-15. tools/fit_mills.py makes the coefficients.
XSIMD_INLINE Mills mills(Batch t) {
  static constexpr double kAbove[] = {1.0,
                                      26.8342570401178,
                                      361.4637973486817,
                                      3142.2359967117536,
                                      19241.640419005747,
                                      85737.48567051314,
                                      278120.81334641477,
                                      636521.0588427837,
                                      943091.9629371985,
                                      705472.282797992};
  static constexpr double kBelow[] = {1.0,
                                      26.83425704011566,
                                      363.46379734983753,
                                      3195.9045105772466,
                                      19958.568033700965,
                                      91860.95101355978,
                                      314477.3518203566,
                                      790268.6155611139,
                                      1398670.8519504417,
                                      1584671.4776143804,
                                      884178.385514963};
  const Batch above = horner(kAbove, t), below = horner(kBelow, t);
  const Batch scale = 1.0 / xsimd::fma(t, below, above);
  Mills result{below * scale, above * scale};
  // The polynomials overflow far out, where the first term of each expansion is exact.
  if (const simd::Mask far = t > 1e20; xsimd::any(far)) [[unlikely]] {
    result = {xsimd::select(far, 1.0 / t, result.ratio),
              xsimd::select(far, 1.0 / t / t, result.decline)};
  }
  return result;
}

}  // namespace
}  // namespace steinbound::stein
