// The distances between two step functions.
#pragma once

#include "distance/exact/measure.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::exact {

// ∫ |D|. Unless `signs` is null it receives pieces, in any order, that cover where D is not 0.
std::unique_ptr<Measure> area_between_samples(std::vector<Piece>* signs);

// sup |D|.
std::unique_ptr<Measure> gap_between_samples();

struct StepKernels {
  // Each settles what it can. The first returns the area of those cells, before their moments, and
  // the second raises `gap` to the largest that the edges show.
  double (*settle_area)(const Cells&, std::span<Verdict>);
  double (*settle_gap)(const Cells&, std::span<Verdict>, double gap);
  double (*area)(const Steps&);
  double (*gap)(const Steps&);
  // ∫ |D| over an extent at whose start `ahead` leads by `lead` points.
  double (*paired_area)(const Extent&, std::size_t lead, std::span<const double> ahead,
                        std::span<const double> behind);

  template <simd::Isa>
  static const StepKernels& build();
};

}  // namespace steinbound::exact
