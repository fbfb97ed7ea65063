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

// Ranks the levels once, after which a fit takes a few operations a step. Once prices on both
// sides of the best one have been tried, steps at which y cannot change between them are left out.
class VariationFit {
 public:
  explicit VariationFit(const Steps& steps);

  // The cost of the best fit at a price from 0 to infinity. No price may lie beyond one that has
  // already proved too cheap, with less misfit than variation, or too dear.
  FitCost at(double price);
  // The levels of that fit. This ends the search, and frees what only the search needs.
  std::vector<double> levels(double price);

 private:
  // The ranks of the least and the greatest level that y may leave a step at.
  struct RankRange {
    std::uint32_t low, high;
  };
  // A pinned step is so wide that y must pass through it. It stands for an end of a run of steps
  // that were left out.
  struct Step {
    std::uint32_t place, rank;
  };

  bool is_pinned(Step step) const { return step.place == steps_.levels.size(); }
  double misfit_of(Step step, double y) const;
  FitCost solve(double price);
  void find_ranges(double price);
  template <class Choose>
  FitCost trace_back(Choose choose);
  void narrow();

  Steps steps_;
  std::vector<double> distinct_;  // the levels and 0, in increasing order
  std::uint32_t zero_;            // its rank
  std::vector<Step> open_;
  FitCost settled_;                 // of what was left out
  std::vector<std::uint32_t> fit_;  // the latest, by place, and a spare
  std::vector<RankRange> ranges_, cheap_, dear_;
  std::vector<double> bends_;  // by rank; all zero between fits
};

}  // namespace steinbound
