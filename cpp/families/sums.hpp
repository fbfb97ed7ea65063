// The sums over a sample from which the built-in families' means follow.
#pragma once

#include <span>
#include <vector>

#include "base/rows.hpp"
#include "families/kernels.hpp"

namespace steinbound::families {

struct Bin {
  double mass = 0;
  double moment = 0;  // Σ w (x - the end of the bin that is nearer to the central knot)
};

// The m + 1 bins between and beyond m increasing finite knots, in O(n log m + m) at worst. Each
// weight is multiplied by `factor`.
std::vector<Bin> fill_bins(const Rows& sample, std::span<const double> knots, std::size_t centre,
                           double factor, std::size_t workers);

// Σ w exp(i ω x) for each frequency ω. Values near `origin` lose nothing to its size.
std::vector<Wave> sum_waves(const Rows& sample, std::span<const double> frequencies, double origin,
                            std::size_t workers);

}  // namespace steinbound::families
