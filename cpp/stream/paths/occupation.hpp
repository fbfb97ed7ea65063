// z = #{i <= j: S_i > 0} / j with weight 1 / j, against the arcsine law.
#pragma once

#include "stream/path_kit.hpp"

namespace steinbound::stream {
namespace {

struct Occupation : PathDefaults {
  static constexpr std::string_view kKind = "occupation";
  static constexpr const LimitLaw* kLaw = &kArcsine;
  // [0, 1] is stretched over all the even cells on the right of 0.
  static constexpr double kUnit = grid::kEvenReach;

  enum { kSum = 1, kSizes, kPositives };
  static constexpr Slot kSlots[] = {
      {Fold::maximum, 0}, {Fold::sum, 0}, {Fold::sum, 0}, {Fold::sum, 1}};

  template <int Round>
  static void scan(const Lanes<Occupation>& b, PathBlock& block) {
    if constexpr (Round == 0) {
      b.scan<kSum, kSizes>(block, [&](std::size_t i) {
        return std::array{b.deviation(i), xsimd::abs(b.deviation(i))};
      });
    } else {
      // A sum within its own rounding of 0 counts as 0. Otherwise steps of ±0.1, which return to 0
      // as often as steps of ±1, would be counted by the luck of their last bit.
      const auto sum = b.totals<kSum>();
      const auto sizes = b.totals<kSizes>();
      b.scan<kPositives>(block, [&](std::size_t i) {
        return std::array{xsimd::select(sum(i) > kScanError * sizes(i), Batch(1.0), Batch(0.0))};
      });
    }
  }

  static void emit(const Lanes<Occupation>& b, Emission& out) {
    const auto positives = b.totals<kPositives>();
    with_powers(b.indices(), [&](auto powers) {
      const auto weight = powers.inverse(b.indices());
      b.emit(out, 0, [&](std::size_t i) {
        // A true division keeps the atom at 1 exactly on its edge.
        return Point{kUnit * positives(i) / b.index(i), weight(b.offset(i))};
      });
    });
  }

  static Estimates estimate(const Totals& totals, double, const Parameters&) {
    return {.partial_sum = totals[kSum].value(), .unit = kUnit};
  }
};

}  // namespace
}  // namespace steinbound::stream
