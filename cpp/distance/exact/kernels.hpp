// The loops over points, compiled for each instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "distance/exact/grid.hpp"
#include "distance/exact/measure.hpp"
#include "measure/sum.hpp"

namespace steinbound::exact {

inline constexpr std::size_t kLargestSort = 512;
// Room that `sort` may write to after the end of its arrays.
inline constexpr std::size_t kPadding = 8;

// What a pass met that its caller may not accept.
struct Oddities {
  bool infinite = false;
  bool bad_weight = false;  // negative or NaN
};

// Where the points of open cells go. `cursors` holds each cell's next position.
struct Sieve {
  const Verdict* verdicts;
  const double* edges;
  std::uint32_t* cursors;
  std::span<double> values;
  double* weights;
  bool moments;
};

struct Kernels {
  // Writes the edges of the plain cells.
  void (*edges)(const Grid&, double* out);
  // Adds each point to its cell's count and, if the side is weighted, to its mass.
  Oddities (*tally)(const Grid&, const Side&, std::uint32_t* counts, Sum<>* masses);
  // Copies out the points of open cells. With `moments`, returns Σ sign w (x - left edge) over the
  // points of the cells that were settled with a sign.
  double (*sift)(const Grid&, const Side&, const Sieve&);
  // Sorts at most kLargestSort keys, none of them NaN, and with them `payload` unless it is null.
  void (*sort)(std::span<double> keys, double* payload);

  template <simd::Isa>
  static const Kernels& build();
};

}  // namespace steinbound::exact
