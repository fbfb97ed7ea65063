// One distance for each of many columns.
#pragma once

#include <array>

#include "distance/exact/refine.hpp"

namespace steinbound::exact {

// Equally spaced samples. A spacing of 0 repeats the first.
struct SpacedSamples {
  Side first;
  std::ptrdiff_t value_spacing = 0, weight_spacing = 0;  // in bytes
};

// Writes the distance between each pair of columns, or NaN where `refine` declines.
void refine_columns(const std::array<SpacedSamples, 2>& columns, const RefineOptions& options,
                    Meter& meter, std::span<double> out);

}  // namespace steinbound::exact
