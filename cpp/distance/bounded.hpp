// The bounded Wasserstein distance: the largest E h(U) - E h(V) over Lip(h) + sup |h| <= 1.
// docs/mathematics/bounded.md derives the method.
#pragma once

#include <span>
#include <vector>

#include "distance/overlay.hpp"
#include "distance/sloped_fit.hpp"

namespace steinbound {

// The distance where D is a step function, to a relative error of 6e-11.
double bounded_distance(const Steps& steps);

struct BoundedSolution {
  // The largest discrepancy of an h that is linear on each step, as bounded_distance gives it.
  double distance = 0;
  // sup |h| / Lip(h) for the best such h.
  double price = 0;
  // That h at each edge. It is feasible as rounded, and its discrepancy is `attained`.
  std::vector<double> witness;
  double attained = 0;
  // A fit to the steps whose misfit and variation both equal `distance`.
  std::vector<double> fit;
};

BoundedSolution solve_bounded(const Steps& steps);

// The best h where D is made of slopes. Every third knot is an edge, and knots may coincide.
struct SlopedWitness {
  std::vector<double> knots, values;
};

// It falls short of the best by at most the share `tolerance`.
SlopedWitness sloped_witness(const Slopes& slopes, double tolerance);

// For each interval, the most that D's movement within it can add to the distance of its averages.
std::vector<double> bounded_excess(const Overlay& overlay, std::span<const double> fit);

}  // namespace steinbound
