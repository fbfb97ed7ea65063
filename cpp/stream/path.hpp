// A path turns a stream's values into weighted points (z, w), a block at a time.
//
// All that a path remembers is a few running totals, its slots. A slot belongs to a round, and its
// terms may depend on the slots of earlier rounds. In each round a block scans its own terms with
// no knowledge of that round's earlier blocks, so blocks can be scanned anywhere and joined
// afterwards.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "base/sum.hpp"
#include "cells/cells.hpp"
#include "distance/limit_law.hpp"

namespace steinbound::stream {

inline constexpr std::size_t kMostSlots = 7;
inline constexpr int kMostRounds = 4;

// Bounds the rounding of a scan, relative to the sum of its terms' sizes. A term passes through at
// most kBlock / 2 + 2 additions within its block, and the blocks are joined with compensation.
inline constexpr double kScanError = kBlock * kRoundoff;

enum class Fold { sum, maximum, latest };

// The term that changes neither a maximum nor a latest value.
inline constexpr double kNoTerm = -std::numeric_limits<double>::infinity();

struct Slot {
  Fold fold;
  int round;
  bool squares = false;  // it sums the squares of its terms
};

// Every path's slot 0: the largest |deviation| so far.
inline constexpr int kLargest = 0;

using Totals = std::array<Sum<>, kMostSlots>;

inline void fold_into(Sum<>& total, Fold fold, double term) {
  if (fold == Fold::sum) {
    total.add(term);
  } else if (term > (fold == Fold::maximum ? total.high : kNoTerm)) {
    total.high = term;
  }
}

struct Parameters {
  // Paths work on the deviation (x - shift) * scale. The scale is a power of two, so it keeps
  // squares in range without rounding anything; `factor` is what remains to bring z to the grid's
  // units.
  double shift = 0;
  double scale = 1;
  double factor = 1;
  double weight_exponent = 0;
  std::uint64_t burn_in = 0;
};

// A product also sums its values themselves, in a unit so much smaller that none underflows.
inline double lift_for(double scale) { return std::min(0x1p400, 0x1p1023 / scale); }

// A block's worth of numbers, in the order that interleave.hpp describes, and one batch more.
struct alignas(64) Row {
  double values[kBlock + 8];
};

// A block's values in the stream's order, as float64 or float32.
struct Packed {
  const std::byte* data;
  bool is_float;

  static Packed of(const double* x) { return {reinterpret_cast<const std::byte*>(x), false}; }
};

struct PathBlock {
  const Parameters* parameters;
  double first;       // the index on the path, j, of the block's first value
  std::size_t count;  // the values past this many are padding
  Packed x;           // round 0 reads these into rows
  Packed companion;
  Row* rows;  // the deviations; a scan for each slot after kLargest; the companion column, if any
  double before[kMostSlots];  // each slot's total over all earlier blocks
  double own[kMostSlots];     // and over this block alone
  std::uintptr_t ahead;       // where a later block's values lie, to be fetched meanwhile
  std::ptrdiff_t stride;
};

struct Emission {
  Points points;
  double error;  // bounds the rounding of each z, apart from kScanError * |z|
  bool gaps;     // the block may start with places that have no point, marked by a weight of 0
};

// What a path's totals say of the stream, in units of the deviation. NaN is "not estimated".
struct Estimates {
  static constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
  double partial_sum = kUnknown;
  double mean = kUnknown;
  double variance = kUnknown;
  double long_run_variance = kUnknown;
  double unit = 1;  // the length on the grid of one unit of the limit law
};

enum class Scaling {
  none,
  by_std,   // the standard deviation that was given
  by_mean,  // the mean that was given
  by_data,  // the first deviation that is not 0
};

struct Path {
  std::string_view kind;
  const LimitLaw* law;
  Scaling scaling;
  bool estimates_mean;  // then the first value has j = 0, and makes no point
  bool has_companion;
  int lifted_slot;  // the sum of the values, which must then be positive; or 0 for none
  std::span<const Slot> slots;
  int rounds;
  // Round 0 must not read `first`, which is unknown while a distributed stream is being counted.
  void (*scan[kMostRounds])(PathBlock&);
  void (*emit)(const PathBlock&, Emission&);
  // Given the last j.
  Estimates (*estimate)(const Totals&, double j, const Parameters&);
};

struct PathKernels {
  std::span<const Path> paths;
  // From a row to the stream's order.
  void (*deinterleave)(const double* row, double* natural);

  template <simd::Isa>
  static const PathKernels& build();
};

}  // namespace steinbound::stream
