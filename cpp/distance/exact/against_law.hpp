// The distances between a sample and a law.
//
// The refinement compares the sample with H, a unit mass at the law's median, and the law is given
// as T = G - H. Both F - H and T are small in either tail, so nothing there cancels against 1.
#pragma once

#include "distance/exact/meter.hpp"

namespace steinbound::exact {

// A law, asked about many points at a time.
class LawCurve {
 public:
  LawCurve(double middle, bool steps, bool threads)
      : median(middle), discrete(steps), shareable(threads) {}
  virtual ~LawCurve() = default;

  // T just left of each x: P(X < x) up to the median, and -P(X >= x) beyond it.
  virtual void heights(std::span<const double> x, std::span<double> out) const = 0;
  // Where T reaches each height: left of the median for a positive one, right for a negative one.
  // On entry `places` holds a guess at each.
  virtual void crossings(std::span<const double> heights, std::span<double> places) const = 0;
  // ∫ T over stretches that each lie on one side of the median.
  virtual void areas(std::span<const double> starts, std::span<const double> stops,
                     std::span<double> out) const = 0;

  // ∫ |levels / unit - T|, if the law has a quick way for these steps.
  virtual std::optional<double> area_of(const Steps&, double /*unit*/) const { return {}; }

  const double median;
  const bool discrete;
  const bool shareable;  // whether several threads may ask at once
};

// ∫ |F - G|. Unless `signs` is null it receives pieces, in any order, that cover the line.
std::unique_ptr<Meter> area_against_law(const LawCurve& curve, std::vector<SignedPiece>* signs);

// sup |F - G|.
std::unique_ptr<Meter> gap_against_law(const LawCurve& curve);

}  // namespace steinbound::exact
