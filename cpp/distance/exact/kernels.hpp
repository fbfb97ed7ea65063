// The loops over points, compiled for each instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "base/sum.hpp"
#include "distance/exact/grid.hpp"
#include "distance/exact/meter.hpp"

namespace steinbound::exact {

inline constexpr std::size_t kLargestSort = 1024;

// What a pass met that its caller may not accept.
struct Oddities {
  bool infinite = false;
  bool bad_weight = false;  // negative or NaN
};

// Where the points of open cells go. `cursors` holds each cell's next position.
struct Sieve {
  const Standing* standings;
  const double* edges;
  std::uint32_t* cursors;
  std::span<double> values;
  double* weights;
  bool moments;
  bool finite;    // every point is
  double factor;  // on each weight in a moment, which might otherwise underflow
};

// Sorted points. Each carries `factor`, times its weight if there are weights.
struct SortedRun {
  std::span<const double> values;
  const double* weights;
  double factor;
};

// The levels of D at each edge in whole numbers, from the counts of both sides in each cell.
struct Staircase {
  std::span<const std::uint64_t> counts[2];
  std::int64_t jumps[2];
  std::int64_t* levels;  // the first is given
  double *heights, *rises;
};

struct PointKernels {
  // Writes the edges of the plain cells.
  void (*edges)(const Grid&, double* out);
  // Adds each point to its cell's count and, if the side is weighted, to its mass.
  Oddities (*tally)(const Grid&, const Side&, std::uint32_t* counts, Sum<>* masses);
  // Copies out the points of open cells. With `moments`, returns Σ sign w (x - left edge) over the
  // points of the cells that were settled with a sign.
  double (*sift)(const Grid&, const Side&, const Sieve&);
  // Sorts `from`, which has no NaN, into `keys`, which may be the same array, in O(n log² n).
  // `payload` is rearranged with them, unless it is null.
  void (*sort)(std::span<const double> from, double* keys, double* payload);
  // Merges two sorted runs into `keys`, and what each point carries into `payload`.
  void (*merge)(const SortedRun& u, const SortedRun& v, double* keys, double* payload);
  // Replaces whole numbers by `start` plus their running sums.
  void (*accumulate)(std::span<double> numbers, double start);
  bool (*all_finite)(std::span<const double>);
  void (*climb)(Staircase);
  // Marks empty cells kDone and the others kOpen.
  void (*mark)(std::span<const std::uint64_t> u, std::span<const std::uint64_t> v, Standing* out);

  template <simd::Isa>
  static const PointKernels& build();
};

}  // namespace steinbound::exact
