// The laws that paths tend to, and the distance of cells from one of them.
#pragma once

#include <span>

#include "cells/cells.hpp"
#include "distance/enclose.hpp"

namespace steinbound {

struct LimitLaw {
  struct At {
    double cdf;
    double integral;  // of the CDF, from minus infinity
  };

  const char* name;  // as SciPy spells it
  double mean;
  At (*at)(double t);
  double (*quantile)(double p);
  // The most that the CDF rises over any interval of this length.
  double (*rise)(double length);
};

extern const LimitLaw kNormal;
extern const LimitLaw kHalfNormal;
extern const LimitLaw kArcsine;

struct Distances {
  Enclosure wasserstein;
  Enclosure kolmogorov;
};

// `cells` are in order, and their masses sum to 1. The caller allows for rounding.
Distances distances_from(const LimitLaw& law, std::span<const Cell> cells);

}  // namespace steinbound
