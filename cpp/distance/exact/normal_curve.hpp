// The normal law as a Curve.
#pragma once

#include "distance/exact/against_law.hpp"

namespace steinbound::exact {

std::unique_ptr<Curve> normal_curve(double mean, double deviation);

}  // namespace steinbound::exact
