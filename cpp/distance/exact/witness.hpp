// From the signs of F - G to the function that attains the Wasserstein distance.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "distance/exact/meter.hpp"

namespace steinbound::exact {

struct Polyline {
  std::vector<double> knots, values;
  std::vector<double> slopes;  // one more than there are knots
};

// The function with slope -sign on each piece, and flat between them. It has no knots if there are
// no pieces.
inline Polyline witness_of(std::vector<SignedPiece> pieces) {
  std::ranges::sort(pieces, {}, &SignedPiece::start);
  std::vector<SignedPiece> line;
  double reached = -std::numeric_limits<double>::infinity();
  for (const SignedPiece& piece : pieces) {
    if (reached < piece.start) line.push_back({reached, piece.start, 0});
    extend(line, piece);
    reached = piece.stop;
  }
  Polyline h;
  for (const SignedPiece& piece : line) {
    h.slopes.push_back(-piece.sign);
    if (std::isfinite(piece.stop)) h.knots.push_back(piece.stop);
  }
  h.slopes.resize(h.knots.size() + 1);
  h.values.resize(h.knots.size());

  const auto continue_to = [&](std::size_t to, std::size_t from) {
    const double run = h.knots[to] - h.knots[from], start = h.values[from];
    const double value = start + h.slopes[std::max(to, from)] * run;
    // Rounding must not make a slope steeper than 1.
    h.values[to] = std::abs(value - start) > std::abs(run) ? std::nextafter(value, start) : value;
  };
  // h is 0 at the knot nearest 0, so that its values round no worse than the knots themselves.
  const auto nearest = std::ranges::min_element(h.knots, {}, [](double x) { return std::abs(x); });
  const auto anchor = static_cast<std::size_t>(nearest - h.knots.begin());
  for (std::size_t i = anchor + 1; i < h.knots.size(); ++i) continue_to(i, i - 1);
  for (std::size_t i = anchor; i > 0; --i) continue_to(i - 1, i);
  return h;
}

}  // namespace steinbound::exact
