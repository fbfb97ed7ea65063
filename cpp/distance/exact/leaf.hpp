// The end of the refinement: a few points, sorted and merged into the steps of D.
#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "distance/exact/kernels.hpp"
#include "distance/exact/scales.hpp"

namespace steinbound::exact {

// Memory that is on the stack if it is small, as it nearly always is.
template <class T, std::size_t Small>
class Room {
 public:
  explicit Room(std::size_t size) : large_(size > Small ? size : 0) {}
  T* data() { return large_.size() ? large_.data() : small_; }

 private:
  alignas(64) T small_[Small];
  Scratch<T> large_;
};

// A copy of one side's points, without its NaNs.
class LeafPoints {
 public:
  // The values of an extract are padded, so they need no copy before they are sorted.
  LeafPoints(const Side& side, bool extracted)
      : value_room_(side.size() + kPadding),
        weight_room_(side.paired() ? side.size() + kPadding : 0),
        values(value_room_.data()),
        weights(side.paired() ? weight_room_.data() : nullptr),
        size(side.size()),
        unsorted_(extracted ? side.x.read(values).data() : values) {
    if (!extracted) side.x.copy_to(values);
    if (side.origin) side.less_origin({values, size}, values);
    if (weights) side.companion.copy_to(weights);
  }

  void drop_nans() {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size; ++i) {
      values[kept] = values[i];
      if (weights) weights[kept] = weights[i];
      kept += values[i] == values[i];
    }
    size = kept;
  }

  SortedRun sorted(double factor) {
    simd::kernels<PointKernels>().sort({unsorted_, size}, values, weights);
    return {{values, size}, weights, factor};
  }

 private:
  Room<double, kLargestSort + kPadding> value_room_, weight_room_;

 public:
  double* const values;
  double* const weights;
  std::size_t size;

 private:
  const double* unsorted_;
};

// Hands the meter every step of D in a passage, which holds just these points.
template <class Scale>
void take_leaf(const Scale& scale, const Passage<Scale>& passage, LeafPoints& u, LeafPoints& v,
               Meter& meter) {
  const PointKernels& kernels = simd::kernels<PointKernels>();
  const std::size_t size = u.size + v.size;
  // Offset so that the merged points, which start at the second entry, are aligned.
  Room<double, 2 * (kLargestSort + kPadding)> edge_room(size + 2 * kPadding),
      height_room(size + 2 * kPadding);
  double *edges = edge_room.data() + kPadding - 1, *heights = height_room.data() + kPadding - 1;
  if constexpr (Scale::kWeighted) {
    // The sign of a weight tells its side.
    kernels.merge(u.sorted(1), v.sorted(-1), edges + 1, heights + 1);
    std::vector<Weighing::Level> levels(size + 1);
    levels.front() = passage.before;
    levels.back() = passage.after;
    scale.fill(levels, [&](std::size_t side, std::size_t k) {
      const double weight = heights[k + 1];
      return Sum<>{(std::abs(weight) + (side ? -weight : weight)) / 2};
    });
    for (std::size_t k = 0; k <= size; ++k) heights[k] = scale.height(levels[k]);
  } else {
    const SortedRun first = u.sorted(Counting::height(scale.jump(0)));
    const SortedRun second = v.sorted(Counting::height(scale.jump(1)));
    heights[0] = Counting::height(passage.before);
    if (first.factor == -second.factor &&
        meter.take_paired(passage.extent, passage.before, first.values, second.values)) {
      return;
    }
    kernels.merge(first, second, edges + 1, heights + 1);
    kernels.accumulate({heights + 1, size}, heights[0]);
  }
  edges[0] = passage.extent.start;
  edges[size + 1] = passage.extent.stop;
  meter.take({{edges, size + 2}, {heights, size + 1}});
}

}  // namespace steinbound::exact
