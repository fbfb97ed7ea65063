// The loop over a step function, on vectors. Include only from *.simd.cpp files.
#pragma once

#include "distance/steps.hpp"
#include "simd/batch.hpp"

namespace steinbound::exact {
namespace {

using simd::Batch;
using simd::kLanes;

// Calls each(left edge, right edge, height) on vectors of steps. Spare lanes have height 0,
// and width 0 too.
template <class Each>
XSIMD_INLINE void for_steps(const Steps& steps, Each each) {
  const std::size_t size = steps.levels.size();
  const double* edges = steps.edges.data();
  const double* heights = steps.levels.data();
  const auto only = [&](simd::Mask lanes, Batch left, Batch right, Batch height) {
    each(left, xsimd::select(lanes, right, left), xsimd::select(lanes, height, Batch(0.0)));
  };
  const auto load = [](const double* from) { return Batch::load_unaligned(from); };
  if (size < kLanes) {
    for (std::size_t i = 0; i < size; ++i) {
      only(simd::lane_numbers() == 0.0, edges[i], edges[i + 1], heights[i]);
    }
    return;
  }
  for (std::size_t i = 0; i + kLanes <= size; i += kLanes) {
    each(load(edges + i), load(edges + i + 1), load(heights + i));
  }
  // The last vector overlaps the one before it.
  const auto fresh = simd::lane_numbers() >= static_cast<double>(kLanes - size % kLanes);
  const std::size_t last = size - kLanes;
  if (size % kLanes) only(fresh, load(edges + last), load(edges + last + 1), load(heights + last));
}

}  // namespace
}  // namespace steinbound::exact
