// The normal law as a LawCurve.
#pragma once

#include <array>

#include "distance/exact/against_law.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::exact {

std::unique_ptr<LawCurve> normal_curve(double mean, double deviation);

// A CDF near a point, as a polynomial in (x - centre) / deviation.
struct LocalCdf {
  double centre, deviation;
  double z;  // the centre, standardised
  std::array<double, 8> series;
};

struct NormalKernels {
  // ∫ |levels / unit - the CDF|, or NaN if a step is too wide.
  double (*area)(const Steps&, double unit, const LocalCdf&);

  template <simd::Isa>
  static const NormalKernels& build();
};

}  // namespace steinbound::exact
