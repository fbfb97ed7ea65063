// One coordinate of a stochastic approximation: z = (θ - mean) / (std √g) with weight g, for the
// step sizes g of the companion column.
#pragma once

#include "stream/path_kit.hpp"

namespace steinbound::stream {
namespace {

struct Iterate : PathDefaults {
  static constexpr std::string_view kKind = "iterate";
  static constexpr bool kHasCompanion = true;
  static constexpr bool kRereadsValues = true;

  static constexpr Slot kSlots[] = {{Fold::maximum, 0}};

  template <int>
  static void scan(const Lanes<Iterate>& b, PathBlock& block) {
    b.scan<>(block, [](std::size_t) { return std::array<Batch, 0>{}; });
  }

  static void emit(const Lanes<Iterate>& b, Emission& out) {
    b.emit(out, 0, [&](std::size_t i) {
      const Batch g = b.companion(i);
      return Point{b.deviation(i) * b.parameters.factor / xsimd::sqrt(g), g};
    });
  }
};

}  // namespace
}  // namespace steinbound::stream
