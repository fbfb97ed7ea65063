// The self-normalised product of sums, in logs: z = μ L / √(2 Q) with weight 1 / j, where
// L = Σ log((x_1 + ... + x_i) / (i μ)) and Q = Σ (x - μ)².
#pragma once

#include <numbers>

#include "stream/paths/increments.hpp"

namespace steinbound::stream {
namespace {

struct Product : PathDefaults {
  static constexpr std::string_view kKind = "product";
  static constexpr Scaling kScaling = Scaling::by_mean;  // so `factor` turns a deviation into d / μ

  enum { kSum = 1, kSquares, kValues, kLogs };
  static constexpr Slot kSlots[] = {
      {Fold::maximum, 0}, {Fold::sum, 0}, {Fold::sum, 0, true}, {Fold::sum, 0}, {Fold::sum, 1}};
  static constexpr int kLiftedSlot = kValues;

  template <int Round>
  static void scan(const Lanes<Product>& b, PathBlock& block) {
    const double lift = lift_for(b.parameters.scale);
    if constexpr (Round == 0) {
      const double unit = lift * b.parameters.scale;
      b.scan<kSum, kSquares, kValues>(block, [&](std::size_t i) {
        const Batch d = b.deviation(i), x = b.x();
        return std::array{d, d, xsimd::select(x > 0, x * unit, Batch(kRefused))};
      });
    } else {
      const auto sum = b.totals<kSum>();
      const auto values = b.totals<kValues>();
      const double log_lift = std::log(lift);
      b.scan<kLogs>(block, [&](std::size_t i) {
        const Batch per_mean = b.parameters.factor / b.index(i);
        const Batch t = sum(i) * per_mean;
        if (xsimd::all(xsimd::abs(t) < 0x1p-7)) return std::array{small_log1p(t)};
        // Near -1 the deviations have lost the values themselves. The logarithm of a subnormal
        // number is not accurate, and here stands for a running mean under 1e-420 of the given one.
        const Batch lifted = values(i) * per_mean;
        const Batch low =
            xsimd::select(lifted >= 0x1p-1000, xsimd::log(lifted) - log_lift, Batch(kRefused));
        return std::array{xsimd::select(t < -0.5, low, xsimd::log1p(t))};
      });
    }
  }

  // The series to t^8, whose remainder is under a rounding.
  static Batch small_log1p(Batch t) {
    Batch sum = -1.0 / 8;
    for (int power = 7; power > 0; --power)
      sum = xsimd::fma(sum, t, Batch((power % 2 ? 1.0 : -1.0) / power));
    return sum * t;
  }

  static void emit(const Lanes<Product>& b, Emission& out) {
    // Σ|d| <= √(i Q), so the error of term i is a multiple of √(Q / i). The multiple is at most the
    // size of the least logarithm, 970, times 2; the sum over i doubles it again.
    const double error = 4096 * kScanError * std::sqrt(b.greatest_index());
    emit_self_normalised<kLogs, kSquares>(b, out, 1 / (std::numbers::sqrt2 * b.parameters.factor),
                                          error);
  }
};

}  // namespace
}  // namespace steinbound::stream
