// Bounds on the distance from a discrete law to the normal. An empty `p` means equal weights.
#pragma once

#include <span>

namespace steinbound::stein {

// 2 d_W(Y, Y*), rounded upward, for sorted points.
double zero_bias_bound(std::span<const double> x, std::span<const double> p);

// With d_k = x_k - x_{k-1}, and s_k the slope of f's chord over that step.
struct Decomposition {
  double kernel_term;          // E s (σ² + τ d)
  double discretisation_term;  // σ² E (f' - s)
  double misfit;               // E |σ² + τ d|
  double travel;               // E |d|
  double variance;
};

// A function's values and derivatives at the points.
struct Graph {
  std::span<const double> heights, tangents;
};

Decomposition decompose(std::span<const double> x, std::span<const double> p, Graph f);

}  // namespace steinbound::stein
