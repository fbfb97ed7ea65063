// The search for the price λ at which the best fit's misfit and variation balance.
#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "distance/variation_fit.hpp"

namespace steinbound {

// The best fit at one price. With L = 1 / (1 + λ) its cost is L misfit + (1 - L) variation: a line
// in L that touches the concave function whose maximum is the distance.
struct Trial {
  double price;
  FitCost cost;

  // Rises with the price, and changes sign at the best one.
  double imbalance() const { return cost.misfit - cost.variation; }
  // The same as a ratio. It changes about as fast as the logarithm of the price.
  double tilt() const { return std::log(cost.misfit / cost.variation); }
  bool is_real() const { return price > 0 && price < INFINITY; }
  double value() const {
    return is_real() ? (cost.misfit + price * cost.variation) / (1 + price) : 0;
  }
};

// Two trials on either side of the best price.
struct PriceRange {
  Trial cheap, dear;

  const Trial& best() const {
    return cheap.value() > dear.value() || !dear.is_real() ? cheap : dear;
  }
  // The blend of a quantity of the two fits in the proportions that balance misfit and variation.
  double blend(double of_cheap, double of_dear) const {
    const double span = dear.imbalance() - cheap.imbalance();
    if (!(span > 0)) return of_dear;
    return dear.imbalance() / span * of_cheap - cheap.imbalance() / span * of_dear;
  }
  // Where the two lines cross, and their height there, which no value can exceed.
  double crossing() const {
    const double price =
        (dear.cost.misfit - cheap.cost.misfit) / (cheap.cost.variation - dear.cost.variation);
    return std::max(price, std::numeric_limits<double>::min());
  }
  double upper() const { return blend(cheap.cost.misfit, dear.cost.misfit); }
  double gap() const { return upper() - best().value(); }
  // Where one end is far nearer to balance, a price a little past the secant's from that end, or
  // farther if that would still shrink the gap by `shrink`. Otherwise the crossing.
  double short_cut(double shrink) const {
    const double secant = blend(0, 1), share = std::max(1.5 * std::min(secant, 1 - secant), shrink);
    const double price = std::lerp(cheap.price, dear.price, secant < 0.5 ? share : 1 - share);
    return share < 0.4 && secant > 1e-6 && secant < 1 - 1e-6 && holds(price) ? price : crossing();
  }
  bool holds(double price) const { return cheap.price < price && price < dear.price; }
};

// Cutting planes end exactly, but on a smooth stretch they only halve the bracket. So a guess is
// first bracketed closely, and short cuts alternate with them.
template <class Fit>
PriceRange search_price(Fit& fit, std::optional<double> guess, double tolerance) {
  PriceRange bracket{{0, fit.at(0)}, {INFINITY, fit.at(INFINITY)}};
  if (bracket.dear.cost.misfit == 0) return bracket;
  const auto attempt = [&](double price) {
    const Trial found{price, fit.at(price)};
    (found.imbalance() < 0 ? bracket.cheap : bracket.dear) = found;
    return found;
  };
  const auto is_open = [&] { return bracket.gap() > tolerance * bracket.upper(); };
  const auto is_closed_in = [&] { return bracket.cheap.is_real() && bracket.dear.is_real(); };

  if (guess) {
    Trial last = attempt(*guess);
    for (double overshoot = 1.25; is_open() && !is_closed_in() && overshoot < 100; overshoot *= 3) {
      const double price = last.price * std::exp(-std::clamp(overshoot * last.tilt(), -2.0, 2.0));
      if (!bracket.holds(price)) break;
      last = attempt(price);
    }
  }
  for (bool bold = true; is_open();) {
    const double gap = bracket.gap();
    const double price = bold && is_closed_in()
                             ? bracket.short_cut(0.8 * tolerance * bracket.upper() / gap)
                             : bracket.crossing();
    if (!bracket.holds(price)) break;
    attempt(price);
    bold = !bold || bracket.gap() < gap / 3;
  }
  return bracket;
}

}  // namespace steinbound
