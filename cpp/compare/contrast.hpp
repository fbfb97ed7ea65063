// What an interval for a distance, and a picture of it, need to know of two columns' finite values.
// docs/mathematics/compare.md has the formulas.
#pragma once

#include <array>
#include <vector>

#include "compare/number_column.hpp"

namespace steinbound::compare {

// F and G just right of x.
struct CdfPoint {
  double x, f, g;
};

struct Contrast {
  std::array<double, 2> means{}, deviations{};
  std::array<double, 2> kurtoses{};  // infinite without any spread
  // ∫ √(F(1 - F) / n + G(1 - G) / m) where |F - G| is within the band; then with n and m exchanged.
  std::array<double, 2> noises{};
  // The two distances, if every cell is a point. Otherwise they are lower bounds.
  double area = 0, gap = 0;
  double beyond_band = 0;  // at most ∫ max(|F - G| - band, 0)
  double heaviest = 0;     // the largest share of either column that one cell holds
  double bulk = 0;         // the length over which F rises from 5% to 95%
  CdfPoint widest{};       // where |F - G| is largest, among the cells' edges
  std::vector<CdfPoint> outline;
};

// Each column must have a finite value. Either size may be infinite, which stands for a law.
Contrast contrast_of(const NumberColumn& u, const NumberColumn& v, double n, double m, double band);

}  // namespace steinbound::compare
