// The Wasserstein distance for many short, unweighted columns, as in a resampling test. Each lane
// of a vector holds one column, so a sorting network needs no shuffles, and which points are paired
// depends on the two sizes alone.
#pragma once

#include <vector>

#include "distance/exact/columns.hpp"

namespace steinbound::exact {

inline constexpr std::size_t kLongestShortColumn = 256;

struct ShortColumnKernels {
  // Two ranks, and the mass that moves between them.
  struct Pairing {
    std::uint32_t u, v;
    double mass;
  };

  void (*areas)(std::span<const Pairing>, const std::array<SpacedSamples, 2>&, std::size_t first,
                std::span<double> out);
  // Copies eight adjacent columns of float64, of a multiple of eight rows, to `spacing` apart.
  void (*split)(const Values& first, double* out, std::size_t spacing);

  template <simd::Isa>
  static const ShortColumnKernels& build();
};

bool are_short(const std::array<SpacedSamples, 2>& columns, std::size_t count);

// Writes each distance, or a number that is not finite if a value of the column is not.
void short_column_areas(const std::array<SpacedSamples, 2>& columns, std::size_t workers,
                        std::span<double> out);

}  // namespace steinbound::exact
