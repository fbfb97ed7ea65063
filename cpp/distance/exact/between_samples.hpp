// The distances between two step functions.
#pragma once

#include <functional>

#include "distance/exact/meter.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::exact {

// ∫ |D|. Unless `signs` is null it receives pieces, in any order, that cover where D is not 0.
std::unique_ptr<Meter> area_between_samples(std::vector<SignedPiece>* signs);

// sup |D|.
std::unique_ptr<Meter> gap_between_samples();

// Whatever `solve` makes of the whole of D, from its first jump to its last.
using Solve = std::function<double(StepArrays)>;
std::unique_ptr<Meter> steps_between_samples(Solve solve);

struct StepKernels {
  // Each settles what it can. The first returns the area of those cells, before their moments, and
  // the second raises `gap` to the largest that the edges show.
  double (*settle_area)(const CellLevels&, std::span<Standing>);
  double (*settle_gap)(const CellLevels&, std::span<Standing>, double gap);
  double (*area)(const Steps&);
  double (*gap)(const Steps&);
  // ∫ |D| over an extent at whose start `ahead` leads by `lead` points.
  double (*paired_area)(const LineSpan&, std::size_t lead, std::span<const double> ahead,
                        std::span<const double> behind);

  template <simd::Isa>
  static const StepKernels& build();
};

}  // namespace steinbound::exact
