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
class Points {
 public:
  explicit Points(const Side& side)
      : value_room_(side.size() + kPadding),
        weight_room_(side.weighted() ? side.size() + kPadding : 0),
        values(value_room_.data()),
        weights(side.weighted() ? weight_room_.data() : nullptr),
        size(side.size()) {
    side.values.copy_to(values);
    if (weights) side.weights.copy_to(weights);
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

  void sort() {
    if (size <= kLargestSort) return simd::kernels<Kernels>().sort({values, size}, weights);
    // Only input that defeats grid after grid gets here.
    std::vector<std::pair<double, double>> pairs(size);
    for (std::size_t i = 0; i < size; ++i) pairs[i] = {values[i], weights ? weights[i] : 1.0};
    std::stable_sort(pairs.begin(), pairs.end());
    for (std::size_t i = 0; i < size; ++i) {
      values[i] = pairs[i].first;
      if (weights) weights[i] = pairs[i].second;
    }
  }

 private:
  Room<double, kLargestSort + kPadding> value_room_, weight_room_;

 public:
  double* const values;
  double* const weights;
  std::size_t size;
};

// Calls each(k, side, index) for the k-th point in the order of both sides, and writes that point
// to merged[k]. Each choice waits for the one before, so the two ends are merged at once.
template <class Each>
void merge(const Points& u, const Points& v, double* merged, Each each) {
  const double *a = u.values, *b = v.values;
  std::size_t i = 0, j = 0, p = u.size, q = v.size;
  const auto front = [&] {
    const std::size_t second = b[j] < a[i];
    merged[i + j] = std::min(a[i], b[j]);
    each(i + j, second, second ? j : i);
    i += 1 - second;
    j += second;
  };
  const auto back = [&] {
    const std::size_t second = !(b[q - 1] < a[p - 1]);
    merged[p + q - 1] = std::max(a[p - 1], b[q - 1]);
    each(p + q - 1, second, (second ? q : p) - 1);
    p -= 1 - second;
    q -= second;
  };
  while (i + 1 < p && j + 1 < q) {
    front();
    back();
  }
  while (i < p && j < q) front();
  for (; i < p; ++i) merged[i + j] = a[i], each(i + j, 0, i);
  for (; j < q; ++j) merged[i + j] = b[j], each(i + j, 1, j);
}

// Hands the measure every step of D in a window, which holds just these points.
template <class Scale>
void take_leaf(const Scale& scale, const Window<Scale>& window, Points& u, Points& v,
               Measure& measure) {
  u.sort();
  v.sort();
  const std::size_t size = u.size + v.size;
  Room<double, 2 * kLargestSort + 2> edge_room(size + 2), height_room(size + 1);
  double *edges = edge_room.data(), *heights = height_room.data();
  edges[0] = window.extent.start;
  edges[size + 1] = window.extent.stop;
  if constexpr (Scale::kWeighted) {
    std::vector<std::array<double, 2>> masses(size);
    const double* weights[] = {u.weights, v.weights};
    merge(u, v, edges + 1, [&](std::size_t k, std::size_t side, std::size_t index) {
      masses[k][side] = weights[side][index];
    });
    std::vector<Weighing::Level> levels(size + 1);
    levels.front() = window.before;
    levels.back() = window.after;
    if (size)
      scale.fill(levels, [&](std::size_t side, std::size_t k) { return Sum<>{masses[k][side]}; });
    for (std::size_t k = 0; k <= size; ++k) heights[k] = scale.height(levels[k]);
  } else {
    const Counting::Level before = window.before, down = scale.jump(1), up = scale.jump(0);
    heights[0] = Counting::height(before);
    merge(u, v, edges + 1, [=](std::size_t k, std::size_t side, std::size_t index) {
      const auto own = static_cast<Counting::Level>(index + 1);
      const auto other = static_cast<Counting::Level>(k - index);
      const Counting::Level from_v = side ? own : other;
      heights[k + 1] = Counting::height(before + (own + other - from_v) * up + from_v * down);
    });
  }
  measure.take({{edges, size + 2}, {heights, size + 1}});
}

}  // namespace steinbound::exact
