// The distances between a sample and a law.
//
// The refinement compares the sample with H, a unit mass at the law's median, and the law is given
// as T = G - H. Both F - H and T are small in either tail, so nothing there cancels against 1.
#pragma once

#include "distance/exact/measure.hpp"

namespace steinbound::exact {

// A law, asked about many points at a time.
class Curve {
 public:
  Curve(double middle, bool steps, bool threads)
      : median(middle), discrete(steps), shareable(threads) {}
  virtual ~Curve() = default;

  // T just left of each x: P(X < x) up to the median, and -P(X >= x) beyond it.
  virtual void heights(std::span<const double> x, std::span<double> out) const = 0;
  // Where T reaches each height: left of the median for a positive one, right for a negative one.
  // On entry `places` holds a guess at each.
  virtual void crossings(std::span<const double> heights, std::span<double> places) const = 0;
  // ∫ T over stretches that each lie on one side of the median.
  virtual void areas(std::span<const double> starts, std::span<const double> stops,
                     std::span<double> out) const = 0;

  const double median;
  const bool discrete;
  const bool shareable;  // whether several threads may ask at once
};

// ∫ |F - G|. Unless `signs` is null it receives pieces, in any order, that cover the line.
std::unique_ptr<Measure> area_against_law(const Curve& curve, std::vector<Piece>* signs);

// sup |F - G|.
std::unique_ptr<Measure> gap_against_law(const Curve& curve);

}  // namespace steinbound::exact
