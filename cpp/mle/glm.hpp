// The log-likelihood of a logistic or Poisson regression, with its first two derivatives.
#pragma once

#include <span>

#include "simd/dispatch.hpp"

namespace steinbound::mle {

struct Regression {
  std::span<const double> columns;  // of the design, one after another
  std::span<const double> y;
  std::span<const double> trials;
  bool logistic = false;
};

struct GlmKernels {
  // Returns Σ (y η - trials b(η)) at η = design * position. Adds its gradient to `gradient`, and
  // its negated Hessian to the lower triangle of the row-major `information`, unless that is null.
  double (*evaluate)(const Regression& data, std::span<const double> position, double* gradient,
                     double* information);

  template <simd::Isa>
  static const GlmKernels& build();
};

}  // namespace steinbound::mle
