// z = max(0, S_1, ..., S_j) / (std √j) with weight 1 / j, against the half-normal law.
#pragma once

#include "stream/paths/increments.hpp"

namespace steinbound::stream {
namespace {

struct Maximum : PathDefaults {
  static constexpr std::string_view kKind = "maximum";
  static constexpr const LimitLaw* kLaw = &kHalfNormal;

  enum { kSum = 1, kRecord };
  static constexpr Slot kSlots[] = {{Fold::maximum, 0}, {Fold::sum, 0}, {Fold::maximum, 1}};

  template <int Round>
  static void scan(const Lanes<Maximum>& b, PathBlock& block) {
    if constexpr (Round == 0) {
      scan_increments<false, false, 0>(b, block);
    } else {
      b.scan<kRecord>(block,
                      [sum = b.totals<kSum>()](std::size_t i) { return std::array{sum(i)}; });
    }
  }

  static void emit(const Lanes<Maximum>& b, Emission& out) {
    emit_scaled_sums<false, kRecord>(b, out);
  }
};

}  // namespace
}  // namespace steinbound::stream
