// The discrepancies of piecewise-linear functions, all from one pass over each sample.
//
// E h(U) - E h(V) = ∫ h' (G - F), so each straight piece of h adds its slope times a sum of the
// areas between the CDFs, over the bins that the knots make. A centre amid the mass is made a knot
// too, and the areas are -∫ F left of it and ∫ (1 - F) right of it, so that no sum cancels.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/rows.hpp"

namespace steinbound::families {

struct Inexact {
  double value = 0, error = 0;
};

struct LinearPiece {
  // Its ends: 0 for -inf, then the knots from 1 on, and then inf.
  std::int64_t first, last;
  double slope;
  std::int64_t member;
};

class LinearPieces {
 public:
  // The knots increase. One is 0, so that no width overflows.
  LinearPieces(std::vector<double> knots, std::vector<LinearPiece> pieces, std::size_t members)
      : knots_(std::move(knots)), pieces_(std::move(pieces)), members_(members) {}

  // Each throws a Refusal for a NaN. Weights are positive.
  std::vector<Inexact> between(const Rows& u, const Rows& v, std::size_t workers) const;
  // `law` has the areas of the bins that the knots and `centre` make.
  std::vector<Inexact> against(const Rows& u, double centre, std::span<const Inexact> law,
                               std::size_t workers) const;

 private:
  std::size_t place_of(double centre) const;
  std::vector<Inexact> areas(const Rows& sample, double centre, std::size_t workers) const;
  std::vector<Inexact> totals(std::vector<Inexact> u, std::span<const Inexact> v,
                              std::size_t middle) const;

  std::vector<double> knots_;
  std::vector<LinearPiece> pieces_;
  std::size_t members_;
};

}  // namespace steinbound::families
