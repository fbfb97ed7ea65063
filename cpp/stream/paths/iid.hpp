// z = Σe / (std √j), or Σe / √Σe² with the standard deviation unknown, with weight 1 / j.
#pragma once

#include "stream/paths/increments.hpp"

namespace steinbound::stream {
namespace {

template <bool EstimatesMean, bool EstimatesStd>
struct Iid : PathDefaults {
  static constexpr std::string_view kKind = "iid";
  static constexpr Scaling kScaling = EstimatesStd ? Scaling::by_data : Scaling::by_std;
  static constexpr bool kEstimatesMean = EstimatesMean;

  enum { kSum = kDeviations + EstimatesMean, kSquares };
  static constexpr auto kSlots = [] {
    std::array<Slot, kSquares + EstimatesStd> slots{{{Fold::maximum, 0}, {Fold::sum, 0}}};
    for (std::size_t slot = kSum; slot < slots.size(); ++slot)
      slots[slot] = {Fold::sum, EstimatesMean, slot == kSquares};
    return slots;
  }();

  template <int Round>
  static void scan(const Lanes<Iid>& b, PathBlock& block) {
    scan_increments<EstimatesMean, EstimatesStd, Round>(b, block);
  }

  static void emit(const Lanes<Iid>& b, Emission& out) {
    if constexpr (EstimatesStd) {
      // By Cauchy and Schwarz Σ|e| <= √(j Q); and no deviation from x_1 is more than √(2 Q).
      const double relative = std::min(b.largest() / std::sqrt(b.before(kSquares)), 2.0);
      const double error = EstimatesMean
                               ? 2 * sum_error<true>(b, b.before(kSquares) > 0 ? relative : 2)
                               : kScanError * std::sqrt(b.greatest_index());
      emit_self_normalised<kSum, kSquares>(b, out, 1, error);
    } else {
      emit_scaled_sums<EstimatesMean, kSum>(b, out);
    }
    if (b.parameters.weight_exponent > 0) reweigh(b, out.points.w);
  }

  // The other averages have the weights exp((log j)^a) / j.
  [[gnu::noinline]] static void reweigh(const Lanes<Iid> b, double* w) {
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      const Batch power =
          xsimd::exp(b.parameters.weight_exponent * xsimd::log(xsimd::log(b.index(i))));
      (Batch::load_unaligned(w + i) * xsimd::exp(power)).store_unaligned(w + i);
    }
  }

  static Estimates estimate(const Totals& totals, double j, const Parameters&) {
    Estimates estimates{.partial_sum = totals[kSum].value()};
    if (EstimatesMean) estimates.mean = totals[kDeviations].value() / (j + 1);
    if (EstimatesStd) estimates.variance = totals[kSquares].value() / j;
    return estimates;
  }
};

}  // namespace
}  // namespace steinbound::stream
