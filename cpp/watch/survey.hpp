// The hot loop: what a tile of values adds to the counts, and how far its short windows reach.
// It needs nothing of a column but its bins, so threads can work ahead.
#pragma once

#include "simd/dispatch.hpp"
#include "watch/windows.hpp"

namespace steinbound::watch {

inline constexpr std::size_t kTile = 8 * kRun;

struct Survey {
  struct Run {
    std::uint16_t counts[kBins];
    Packed sums;
  };

  Trail trail;  // after the tile
  Reach reach[kShortWindows];
  Run runs[kTile / kRun];
  std::size_t size;
  bool finite;  // if not, the rest means nothing
};

struct SurveyKernels {
  // `x` is whole runs, at most a tile. It follows count `t`, itself whole runs, and `before`.
  // Windows that begin before count `first` are left out.
  void (*survey)(const Bins& bins, const Trail& before, Count t, Count first, const double* x,
                 std::size_t size, Survey& out);

  template <simd::Isa>
  static const SurveyKernels& build();
};

}  // namespace steinbound::watch
