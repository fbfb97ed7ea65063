// What a watch promises about false alarms, and how its tests share that budget.
// docs/mathematics/watch.md has the proofs.
#pragma once

#include <algorithm>
#include <cmath>

#include "watch/windows.hpp"

namespace steinbound::watch {

struct Promise {
  double alpha = 0.05;
  double every = 0;  // if positive, the rows for each false alarm; alpha then plays no part
  double tolerance = 0;
  Count columns = 1;

  // The chance of a false alarm that a column may spend on the `stride` values up to its `live`-th.
  double budget(Count stride, Count live) const {
    // The slope of what has been spent so far: live / (2 every), or alpha L / (L + 4).
    const double l = std::log1p(live / 1024.0);
    const double slope = every > 0 ? 0.5 / every : alpha * 4 / ((l + 4) * (l + 4) * (live + 1024));
    return std::min(stride * slope, 0.05) / columns;
  }
};

// The parts of that budget. Those of the drift, the steps and the windows, of which there are fewer
// than 128, sum to at most 1, as do those of the tests.
inline constexpr double kDriftPart = 0.001, kStepPart = 0.03;
inline constexpr double kTestParts[kTests] = {0.25, 0.25, 0.15, 0.15, 0.05, 0.05, 0.05, 0.05};
inline double part_of(std::size_t window) {
  return window < 16 ? 0.045 : 0.279 * 16 / (window * (window + 1.0));
}

}  // namespace steinbound::watch
