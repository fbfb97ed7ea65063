// The dual of the bounded Wasserstein distance: a total-variation fit to a step function.
//
// For a price λ, the y that minimises  ∫ |D - y| + λ TV(y),  where y starts and ends at 0, has
// the same cost as the largest  E h(U) - E h(V)  over |h'| <= 1 and |h| <= λ.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace steinbound {

// D, the difference of two CDFs, averaged between each pair of increasing edges.
struct Steps {
  std::span<const double> edges;  // one more than levels; the outer two may be infinite
  std::span<const double> levels;

  // A slope of 2^-59 crosses from -1 to 1 within this width, and costs the sup norm nothing in
  // float64. So no wider step differs from one this wide.
  static constexpr double kWidest = 0x1p60;

  double width(std::size_t i) const { return std::min(edges[i + 1] - edges[i], kWidest); }
};

// The two costs of a fit. Each is a sum of positive terms, so nothing cancels.
struct FitCost {
  double misfit = 0;     // ∫ |D - y|
  double variation = 0;  // TV(y)
};

// Ranks the levels once, after which a fit takes a few operations a step.
class VariationFit {
 public:
  explicit VariationFit(const Steps& steps);

  // The best fit at any price from 0 to infinity. Writes its levels to `y` unless that is empty.
  FitCost at(double price, std::span<double> y = {});

 private:
  // The ranks of the least and the greatest level that y may leave a step at.
  struct Range {
    std::uint32_t low, high;
  };

  void find_ranges(double price);
  template <class Choose>
  FitCost trace_back(std::span<double> y, Choose choose) const;

  Steps steps_;
  std::vector<double> distinct_;      // the levels and 0, in increasing order
  std::vector<std::uint32_t> ranks_;  // of each level in distinct_, and last of 0
  std::vector<Range> ranges_;
  std::vector<double> bends_;  // by rank; all zero between fits
};

}  // namespace steinbound
