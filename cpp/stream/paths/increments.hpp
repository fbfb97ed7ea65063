// The increments e_j of a stream whose mean is given, or is estimated as it goes.
#pragma once

#include "stream/path_kit.hpp"

namespace steinbound::stream {
namespace {

// Slot 1 is always the sum of the deviations. With a given mean it is Σe as well.
constexpr int kDeviations = 1;

// Scans Σe, and Σe² if asked, into the slots that follow. An estimated mean takes a round first:
// then e_j = (x_{j+1} - the mean of x_1..x_j) √(j / (j + 1)), which is ((j + 1) d - T) / √(j (j +
// 1)) for the deviation d from x_1 and the sum T of those up to it.
template <bool EstimatesMean, bool Squares, int Round, class L>
XSIMD_INLINE void scan_increments(const L& b, PathBlock& block) {
  constexpr int kSum = kDeviations + Round;
  const auto scan = [&](auto increment) {
    if constexpr (Squares && Round == EstimatesMean) {
      b.template scan<kSum, kSum + 1>(block, [&](std::size_t i) {
        const Batch e = increment(i);
        return std::array{e, e};
      });
    } else {
      b.template scan<kSum>(block, [&](std::size_t i) { return std::array{increment(i)}; });
    }
  };
  if constexpr (Round == 0) {
    scan([&](std::size_t i) { return b.deviation(i); });
  } else {
    const double m = b.middle();
    const auto sum = b.template totals<kDeviations>();
    with_powers(b.indices(), [&]<int Degree>(Powers<Degree> powers) {
      // With u = m + 1/2, this multiple of an inverse has the value and the slope of 1 / √(j (j +
      // 1)) at the block's middle. It is within 2^-48 of that wherever a polynomial is used.
      const double u = m + 0.5, small = 0.25 / u;
      const auto inverse = powers.inverse({u - small, kMiddle}, 1 - 2 * small * small);
      scan([&](std::size_t i) {
        const Batch t = b.offset(i);
        const Batch top = xsimd::fms(t + (m + 1), b.deviation(i), sum(i)), j = b.index(i);
        if constexpr (Degree > 0) return top * inverse(t);
        return xsimd::select(j > 0, top / xsimd::sqrt(xsimd::fma(j, j, j)), Batch(0.0));
      });
    });
  }
}

// Bounds the rounding of Σe anywhere in the block, if no deviation is larger than `largest`. With
// an estimated mean each e_j also inherits the error of T / j, and may be twice as large.
template <bool EstimatesMean, class L>
XSIMD_INLINE double sum_error(const L& b, double largest) {
  return (EstimatesMean ? 4 : 1) * kScanError * largest * b.greatest_index();
}

// Writes z = factor S / √j with weight 1 / j, where slot S is Σe or its running maximum.
template <bool EstimatesMean, int S, class L>
XSIMD_INLINE void emit_scaled_sums(const L& b, Emission& out) {
  const double factor = b.parameters.factor;
  const double error =
      factor * sum_error<EstimatesMean>(b, b.largest()) / std::sqrt(b.least_index());
  const auto sum = b.template totals<S>();
  with_powers(b.indices(), [&](auto powers) {
    const auto root = powers.inverse_root(b.indices());
    b.emit(out, error, [&](std::size_t i) {
      const Batch r = root(b.offset(i));
      return Point{sum(i) * factor * r, r * r};
    });
  });
}

// Writes z = factor top / √Q with weight 1 / j, where slots S and Q are the top and a sum of
// squares. There is no point while Q is 0.
template <int S, int Q, class L>
XSIMD_INLINE void emit_self_normalised(const L& b, Emission& out, double factor, double error) {
  const auto top = b.template totals<S>();
  const auto squares = b.template rises<Q>();
  out.gaps = b.before(Q) == 0;
  with_powers(b.indices(), b.rising(Q), [&]<int Degree>(Powers<Degree> powers) {
    const auto weight = powers.inverse(b.indices());
    const auto norm = powers.inverse_root(b.rising(Q), factor);
    b.emit(out, error, [&](std::size_t i) {
      Batch w = weight(b.offset(i));
      if (Degree == 0) w = xsimd::select(squares(i) + b.before(Q) > 0, w, Batch(0.0));
      return Point{top(i) * norm(squares(i)), w};
    });
  });
}

}  // namespace
}  // namespace steinbound::stream
