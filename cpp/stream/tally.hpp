// All that is kept of some points of a path: their cells, their peak, and how far rounding may have
// moved them.
#pragma once

#include <cstdint>
#include <vector>

#include "cells/cells.hpp"
#include "distance/limit_law.hpp"

namespace steinbound::stream {

// A point beyond this counts as an overflow, so that no sum of weighted points can.
inline constexpr double kFarthest = 1e290;

struct Tally {
  // Points that are further out than kNear, or more accurate than kTrusted, cannot put the
  // Kolmogorov distance in much doubt.
  static constexpr double kNear = 128;
  static constexpr double kTrusted = 0x1p-18;

  Cells cells;
  double peak = 0;  // the largest |z|
  std::uint64_t peak_at =
      0;                    // the number of values up to the first point that reached it; 0 if none
  double worst_error = 0;   // no z is further than this from its exact value
  double displacement = 0;  // Σ w |error| is at most this
  double doubtful_mass = 0;  // of points that are neither far out nor trusted

  // Allows for points of this mass, each within `error` of its exact place.
  void allow(const Points& points, double mass, double error) {
    worst_error = std::max(worst_error, error);
    displacement += mass * error;
    if (error > kTrusted && points.lowest - error < kNear && points.highest + error > -kNear) {
      doubtful_mass += mass;
    }
  }

  void raise_peak(double size, std::uint64_t at);
  void merge(const Tally& other);

  void write(ByteWriter& out) const;
  static Tally read(ByteReader& in);
};

// A tally's points as a probability measure, in the units of its limit law.
struct Measure {
  const LimitLaw* law = nullptr;
  std::vector<Cell> cells;  // in order; empty if there is no point
  double total_weight = 0;
  // How far rounding can have moved each distance.
  double wasserstein_slack = 0;
  double kolmogorov_slack = 0;

  // `cells` are those of the tally, or its points as atoms. No weight has passed through more than
  // `additions` additions, and one unit of the law is `unit` long on the grid.
  static Measure of(const LimitLaw& law, std::vector<Cell> cells, const Tally& tally,
                    std::uint64_t additions, double unit);

  // Rounding included. There must be a point.
  Distances distances() const;
};

// No tally takes more values than this before it is merged, which bounds the rounding in its cells.
inline constexpr std::size_t kMostInOneTally = std::size_t{1} << 26;

}  // namespace steinbound::stream
