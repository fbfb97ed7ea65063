// z = √3 (S_1 + ... + S_j) / (std j^1.5) with weight 1 / j.
#pragma once

#include <numbers>

#include "stream/paths/increments.hpp"

namespace steinbound::stream {
namespace {

struct AreaPath : PathDefaults {
  static constexpr std::string_view kKind = "area";

  enum { kSum = 1, kArea };
  static constexpr Slot kSlots[] = {{Fold::maximum, 0}, {Fold::sum, 0}, {Fold::sum, 1}};

  template <int Round>
  static void scan(const Lanes<AreaPath>& b, PathBlock& block) {
    if constexpr (Round == 0) {
      scan_increments<false, false, 0>(b, block);
    } else {
      b.scan<kArea>(block, [sum = b.totals<kSum>()](std::size_t i) { return std::array{sum(i)}; });
    }
  }

  static void emit(const Lanes<AreaPath>& b, Emission& out) {
    const double factor = std::numbers::sqrt3 * b.parameters.factor;
    // The area is j times an average of sums, each with its error, and is rounded as much again.
    const double error = 2 * factor * sum_error<false>(b, b.largest()) / std::sqrt(b.least_index());
    const auto area = b.totals<kArea>();
    with_powers(b.indices(), [&](auto powers) {
      const auto root = powers.inverse_root(b.indices());
      b.emit(out, error, [&](std::size_t i) {
        const Batch r = root(b.offset(i));
        return Point{area(i) * (r * r) * (r * factor), r * r};
      });
    });
  }
};

}  // namespace
}  // namespace steinbound::stream
