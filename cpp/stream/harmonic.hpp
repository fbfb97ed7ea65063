// The weights (1 / k) / H_n.
#pragma once

#include <cstddef>
#include <span>

#include "simd/dispatch.hpp"

namespace steinbound::stream {

struct HarmonicKernels {
  // Writes scale / k for k from `first` on.
  void (*reciprocals)(double scale, double first, std::span<double> out);

  template <simd::Isa>
  static const HarmonicKernels& build();
};

void harmonic_weights(std::span<double> out, std::size_t workers);

}  // namespace steinbound::stream
