// The bounded solution of f' - x f = h - E h(Z), in closed form, for a piecewise-linear h.
//
// Cut the line at h's knots and at 0. On a piece where h(x) - E h(Z) = level + slope x, with
// t = |x|, Mills' ratio M, G = -M' = 1 - t M, and E = exp((t² - b²) / 2) for the piece's outer end
// b,
//
//     f = -slope + sign(x) (c E - level M),        f' = level G + c t E.
//
// c is 0 on the two unbounded pieces, and continuity of f gives the others. E is at most 1.
#pragma once

#include <span>
#include <vector>

#include "stein/padded.hpp"

namespace steinbound::stein {

// One column a coefficient. `start` is -∞ for the first piece, and is padded with +∞ to `reach`, a
// power of two.
struct SolutionTable {
  const double *start, *slope, *level, *c, *outer;
  std::size_t size, reach;
};

struct WeightedSum {
  double sum = 0;
  double mass = 0;  // NaN if a weight is negative
};

struct SolutionKernels {
  double (*mills_decline)(double t);  // G(t)
  void (*value)(const SolutionTable& pieces, const Padded& block, double* out);
  void (*derivative)(const SolutionTable& pieces, const Padded& block, double* out);
  WeightedSum (*residual)(const SolutionTable& pieces, const Padded& block);

  template <simd::Isa>
  static const SolutionKernels& build();
};

class Solution {
 public:
  // `knots` increase, and `slopes` has one entry more.
  Solution(std::span<const double> knots, std::span<const double> slopes);

  // E h(Z) - h(0).
  double mean_rise() const { return mean_rise_; }
  // Writes f, or f', at each x.
  void evaluate(const Values& x, bool derivative, std::size_t workers, double* out) const;
  // Σ p (f'(x) - x f(x)), and Σ p.
  WeightedSum residual(const Rows& points, std::size_t workers) const;

 private:
  SolutionTable pieces() const;

  std::vector<double> start_, slope_, level_, c_, outer_;
  double mean_rise_ = 0;
};

}  // namespace steinbound::stein
