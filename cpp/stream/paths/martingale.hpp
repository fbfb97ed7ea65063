// z = S / √V with weight v / V, where V sums the variances v of the companion column.
#pragma once

#include "stream/path_kit.hpp"

namespace steinbound::stream {
namespace {

struct Martingale : PathDefaults {
  static constexpr std::string_view kKind = "martingale";
  static constexpr Scaling kScaling = Scaling::none;
  static constexpr bool kHasCompanion = true;

  // The terms' sizes may differ without limit, so kSizes sums them for the bound on rounding.
  enum { kSum = 1, kVariance, kSizes };
  static constexpr Slot kSlots[] = {
      {Fold::maximum, 0}, {Fold::sum, 0}, {Fold::sum, 0}, {Fold::sum, 0}};

  template <int>
  static void scan(const Lanes<Martingale>& b, PathBlock& block) {
    b.scan<kSum, kVariance, kSizes>(block, [&](std::size_t i) {
      const Batch x = b.deviation(i), v = b.companion(i);
      return std::array{x, xsimd::select(v >= 0, v, Batch(kRefused)), xsimd::abs(x)};
    });
  }

  static void emit(const Lanes<Martingale>& b, Emission& out) {
    const auto sum = b.totals<kSum>();
    const auto sizes = b.totals<kSizes>();
    const auto variance = b.rises<kVariance>();
    out.gaps = b.before(kVariance) == 0;
    with_powers(b.rising(kVariance), [&]<int Degree>(Powers<Degree> powers) {
      const auto root = powers.inverse_root(b.rising(kVariance));
      b.emit(out, 0, [&](std::size_t i) {
        Batch r = root(variance(i));
        if (Degree == 0) r = xsimd::select(variance(i) + b.before(kVariance) > 0, r, Batch(0.0));
        return RoundedPoint{sum(i) * r, b.companion(i) * r * r, sizes(i) * r * kScanError};
      });
    });
  }
};

}  // namespace
}  // namespace steinbound::stream
