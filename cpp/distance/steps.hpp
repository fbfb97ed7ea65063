// A step function: D, the difference of two CDFs, or its averages over a partition.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace steinbound {

struct Steps {
  std::span<const double> edges;  // one more than levels; the outer two may be infinite
  std::span<const double> levels;

  // A slope of 2^-59 crosses from -1 to 1 within this width, and costs the sup norm nothing in
  // float64. So to a bounded function no wider step differs from one this wide.
  static constexpr double kWidest = 0x1p60;

  double width(std::size_t i) const { return std::min(edges[i + 1] - edges[i], kWidest); }
};

struct StepArrays {
  std::vector<double> edges, levels;

  Steps view() const { return {edges, levels}; }
};

}  // namespace steinbound
