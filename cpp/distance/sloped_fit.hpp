// The fit of variation_fit.hpp for a sample against a continuous law, where D jumps up at each
// point and falls in a straight line between them. The best y may leave a slope anywhere along it,
// which a step function could only approach by being cut there.
#pragma once

#include <deque>

#include "base/sum.hpp"
#include "distance/variation_fit.hpp"

namespace steinbound {

// A function that is straight and does not rise between each pair of increasing edges.
struct Slopes {
  std::span<const double> edges;
  // Its two ends on each interval. Rounding stays local if a slope that is not flat falls by at
  // least 2^-60, and by 2^-30 of its level.
  std::span<const double> ends;

  std::size_t size() const { return ends.size() / 2; }
  double start(std::size_t i) const { return ends[2 * i]; }
  double stop(std::size_t i) const { return ends[2 * i + 1]; }
  double width(std::size_t i) const { return Steps{edges, {}}.width(i); }
  // How far the function is above a level from the interval's start on, and below one at its end.
  double above(std::size_t i, double level) const { return length(i, start(i) - level); }
  double below(std::size_t i, double level) const { return length(i, level - stop(i)); }

 private:
  double length(std::size_t i, double drop) const {
    return drop > 0 ? width(i) * std::min(drop / (start(i) - stop(i)), 1.0) : 0;
  }
};

class SlopedFit {
 public:
  explicit SlopedFit(const Slopes& slopes);

  // The cost of the best fit at any price.
  FitCost at(double price);
  // On each interval that fit stays level, follows D down, and stays level again. These are the two
  // levels of each, for the latest price.
  std::vector<double> levels() && { return std::move(pairs_); }

 private:
  // The least cost so far is convex in y. At a kink its slope jumps by `mass`, and its curvature
  // changes by `density`, which is summed with care because tails are far denser than the middle.
  struct Kink {
    double mass = 0;
    Sum<> density;
  };
  struct Loose {
    double level;
    Kink kink;
  };

  void find_ranges(double price);
  void spread(std::size_t i);
  template <bool Low>
  double trim(double mass);
  template <bool Low>
  bool is_loose() const;
  template <bool Low>
  Loose take();
  bool is_empty() const { return loose_.empty() && low_ > high_; }

  Slopes slopes_;
  Ranking ranking_;
  // For each interval, the range of y after the forward pass, and its levels after the backward
  // one.
  std::vector<double> pairs_;
  // Kinks lie at the ends of slopes, by rank, or where a trim stopped. Each of the latter was the
  // outermost when it was made, so they stay in order.
  std::vector<Kink> kinks_;
  RankSet ranked_;
  std::uint32_t low_ = UINT32_MAX, high_ = 0;
  std::deque<Loose> loose_;
};

}  // namespace steinbound
