// Bounds on the chance of a window's sum, given the counts of all the values that it is among.
#pragma once

#include <vector>

#include "watch/bins.hpp"

namespace steinbound::watch {

// The law of one test's score, for a value that is drawn from `counts`.
class ScoreLaw {
 public:
  ScoreLaw(const Bins& bins, const Counts& counts, std::size_t test);

  // The tilt under which the score has the mean `target`: λ, and ψ(λ) = log E exp(λ score).
  struct Tilt {
    double slope = 0, cumulant = 0;

    double exponent(double sum, double length) const { return slope * sum - length * cumulant; }
  };
  Tilt tilt(double target) const;

  // G, such that `length` draws reach `sum` with probability at most exp(-G).
  double exponent(double sum, double length) const {
    return tilt(sum / length).exponent(sum, length);
  }

  // What may be added to G. Chernoff's bound is too large by a factor near sqrt(4 pi G), and this
  // wins back all of that but e. It takes time in proportion to the square root of `length`.
  double slack(double sum, double length) const;

  // Tilts with λ doubling from one to the next, which suit every window up to `longest`.
  std::vector<Tilt> ladder(double longest) const;

  double mean() const { return mean_; }

 private:
  // Of the bins that are not empty. Scores are counted down from the greatest, `top_`.
  std::array<double, kBins> shares_, scores_;
  std::size_t size_ = 0;
  double top_, mean_ = 0;
};

// The least chance of success under which so many `hits` have a probability above exp(-exponent).
double least_share(Count hits, Count trials, double exponent);

// A lower confidence bound on how much more often the first kind of trial succeeds.
inline double least_excess(Count hits, Count trials, Count other_hits, Count others,
                           double exponent) {
  return least_share(hits, trials, exponent) + least_share(others - other_hits, others, exponent) -
         1;
}

}  // namespace steinbound::watch
