// Single sweeps along plain arrays.
#pragma once

#include <span>

namespace steinbound::stein {

// For T_k = Σ_{l>=k} (constants_l / unit) l^(-3/2), counting from 1.
struct TailSums {
  double first;     // T_1
  double squares;   // Σ T_k²
  double envelope;  // the greatest √k (T_k + beyond)
};
TailSums tail_sums(std::span<const double> constants, double unit, double beyond);

// Replaces each value by values[k] + factors[k] × (the new values[k + 1]), with 0 past the end.
void accumulate_backward(std::span<double> values, std::span<const double> factors);

}  // namespace steinbound::stein
