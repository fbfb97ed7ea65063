// The dual of the bounded Wasserstein distance: a total-variation fit to a step function.
//
// For a price λ, the y that minimises  ∫ |D - y| + λ TV(y),  where y starts and ends at 0, has
// the same cost as the largest  E h(U) - E h(V)  over |h'| <= 1 and |h| <= λ.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "distance/ranks.hpp"
#include "distance/steps.hpp"

namespace steinbound {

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
  struct RankRange {
    std::uint32_t low, high;
  };

  void find_ranges(double price);
  template <class Choose>
  FitCost trace_back(std::span<double> y, Choose choose) const;

  Steps steps_;
  Ranking ranking_;
  std::vector<RankRange> ranges_;
  std::vector<double> bends_;  // by rank; all zero between fits
};

}  // namespace steinbound
