#include "distance/exact/kernels.hpp"

#include <bit>
#include <cstring>
#include <functional>
#include <limits>

#include "base/prefetch.hpp"
#include "distance/exact/network.hpp"
#include "simd/batch.hpp"

namespace steinbound::exact {
namespace {

using Integers = xsimd::batch<std::int64_t>;
using Bytes = xsimd::batch<std::int8_t>;
using simd::Mask;

constexpr std::size_t kBlock = 256;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
static_assert(kLanes <= kPadding && kBlock % Bytes::size == 0);

XSIMD_INLINE Integers bits_of(Batch x) { return xsimd::bitwise_cast<std::int64_t>(x); }
XSIMD_INLINE Batch from_bits(Integers bits) { return xsimd::bitwise_cast<double>(bits); }
XSIMD_INLINE Integers choose(Mask mask, Integers yes, Integers no) {
  return bits_of(xsimd::select(mask, from_bits(yes), from_bits(no)));
}

// The arithmetic of a Grid, on vectors. Cells are numbered from the centre here.
class Ruler {
 public:
  explicit Ruler(const Grid& grid)
      : grid_{grid.lowest,
              grid.highest,
              grid.step,
              {grid.per_step[0], grid.per_step[1]},
              grid.centre,
              grid.by_bits,
              grid.per_step[0] < 1 || grid.per_step[1] != 1},
        shift_(52 - grid.bits),
        base_(static_cast<double>(std::int64_t{1} << grid.bits)) {}

  XSIMD_INLINE Integers number_of(Batch x) const {
    x = xsimd::min(xsimd::max(x, Batch(grid_.lowest)), Batch(grid_.highest));
    if (grid_.by_bits) {
      const Integers size = bits_of(xsimd::abs(x));
      return choose(x < 0.0, ~shifted(size - 1), shifted(size));
    }
    Batch steps = x * grid_.per_step[0];
    if (grid_.awkward) {
      // A tiny negative point must not underflow into the cell that starts at 0.
      steps *= grid_.per_step[1];
      steps = xsimd::select(x < 0.0, xsimd::min(steps, Batch(-1.0)), steps);
    }
    steps = xsimd::floor(steps);
    const Batch away = steps - (grid_.centre - 0.5);
    const Integers cell = shifted(bits_of(xsimd::abs(away) + base_) - bits_of(base_));
    return choose(away < 0.0, ~cell, cell);
  }

  XSIMD_INLINE Batch edge_of(Integers number) const {
    const Integers size = xsimd::abs(number) << shift_;
    const Batch sign = from_bits(number) & Batch(-0.0);
    if (grid_.by_bits) return from_bits(size) | sign;
    return (((from_bits(bits_of(base_) + size) - base_) | sign) + grid_.centre) * grid_.step;
  }

 private:
  XSIMD_INLINE Integers shifted(Integers bits) const {
    return xsimd::bitwise_cast<std::int64_t>(xsimd::bitwise_cast<std::uint64_t>(bits) >> shift_);
  }

  struct {
    double lowest, highest, step, per_step[2], centre;
    bool by_bits, awkward;
  } grid_;
  int shift_;
  Batch base_;
};

void edges(const Grid& grid, double* out) {
  const Ruler ruler(grid);
  Integers number = xsimd::to_int(simd::lane_numbers()) + grid.first;
  std::size_t cell = 0;
  for (; cell + kLanes <= grid.plain_cells; cell += kLanes) {
    ruler.edge_of(number).store_unaligned(out + cell);
    number += static_cast<std::int64_t>(kLanes);
  }
  alignas(64) double rest[kLanes];
  ruler.edge_of(number).store_aligned(rest);
  std::memcpy(out + cell, rest, (grid.plain_cells - cell) * sizeof(double));
  out[0] = grid.extent.start;
  out[grid.plain_cells] = grid.extent.stop;
}

// A block of points and their cells. A short block is padded with NaN, of weight 0.
class PlacedPoints {
 public:
  const double* values;
  const double* weights;
  std::size_t size, padded;
  alignas(64) std::int64_t cells[kBlock];
  alignas(64) double offsets[kBlock];  // from the left edge of a plain cell

  void read(const Side& side, std::size_t first) {
    resize(side.size() - first < kBlock ? side.size() - first : kBlock);
    values = fetch(side, first, value_buffer_, kNan);
    weights = side.paired() ? fetch({{side.companion}}, first, weight_buffer_, 0.0) : nullptr;
    source_ = side.slice(first, size);
  }

  // Asks for the input some blocks past point i. Called for every eighth point from a loop that is
  // busy with a table, so that the memory works meanwhile.
  XSIMD_INLINE void fetch_ahead(std::size_t i) const {
    const auto at = static_cast<std::ptrdiff_t>(i + 8 * kBlock);
    prefetch<Fetch::soon>(source_.x.data, at * source_.x.stride);
    if (source_.x.stride > 8) prefetch<Fetch::soon>(source_.x.data, (at + 4) * source_.x.stride);
    if (weights) prefetch<Fetch::soon>(source_.companion.data, at * source_.companion.stride);
  }

  // Drops the points that equal `value` from an unweighted block, and returns their number.
  std::uint32_t skim(double value) {
    const double* from = values;
    std::size_t kept = 0;
    for (std::size_t first = 0; first < size; first += 64) {
      std::uint64_t others = 0;
      for (std::size_t i = 0; i < 64; i += 8) fetch_ahead(first + i);
      for (std::size_t i = 0; i < 64 && first + i < padded; i += kLanes) {
        others |= (Batch::load_unaligned(from + first + i) != value).mask() << i;
      }
      if (size - first < 64) others &= (std::uint64_t{1} << (size - first)) - 1;
      for (; others; others &= others - 1)
        value_buffer_[kept++] = from[first + std::countr_zero(others)];
    }
    const auto dropped = static_cast<std::uint32_t>(size - kept);
    resize(kept);
    for (std::size_t i = size; i < padded; ++i) value_buffer_[i] = kNan;
    values = value_buffer_;
    return dropped;
  }

  // Returns whether a point is infinite.
  template <bool Offsets>
  bool locate(const Grid& grid) {
    const Ruler ruler(grid);
    const LineSpan extent = grid.extent;
    const Integers first(grid.first), outside(static_cast<std::int64_t>(grid.plain_cells));
    const double* from = values;
    Mask infinite(false);
    for (std::size_t i = 0, end = padded; i < end; i += kLanes) {
      const Batch x = Batch::load_unaligned(from + i);
      const Integers number = ruler.number_of(x);
      choose((x >= extent.start) & (x <= extent.last), number - first, outside)
          .store_aligned(cells + i);
      infinite = infinite | (xsimd::abs(x) == kInfinity);
      if constexpr (Offsets) {
        const Mask leftmost = xsimd::batch_bool_cast<double>(number == first);
        (x - xsimd::select(leftmost, Batch(extent.start), ruler.edge_of(number)))
            .store_aligned(offsets + i);
      }
    }
    if (grid.pivots) cut_at(grid.pivots, outside);
    return xsimd::any(infinite);
  }

  // Whether the `count` points from `first` on share a cell.
  bool is_run(std::size_t first, std::size_t count) const {
    if (cells[first] != cells[first + count - 1] || cells[first] != cells[first + count / 2]) {
      return false;
    }
    std::int64_t differs = 0;
    for (std::size_t i = first; i < first + count; ++i) differs |= cells[i] ^ cells[first];
    return differs == 0;
  }

 private:
  void resize(std::size_t count) {
    size = count;
    padded = (size + Bytes::size - 1) / Bytes::size * Bytes::size;
  }

  const double* fetch(const Side& side, std::size_t first, double* buffer, double filler) {
    if (size == padded) return side.slice(first, size).read_values(buffer);
    side.slice(first, size).copy_values(buffer);
    for (std::size_t i = size; i < padded; ++i) buffer[i] = filler;
    return buffer;
  }

  void cut_at(const double* pivots, Integers outside) {
    const double* from = values;
    const std::size_t end = padded;
    if (end && is_run(0, end)) {
      const Batch pivot(pivots[cells[0]]);
      for (std::size_t i = 0; i < end; i += kLanes) pivot.store_aligned(offsets + i);
    } else {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < end; ++i) offsets[i] = pivots[cells[i]];
    }
    for (std::size_t i = 0; i < end; i += kLanes) {
      const Batch x = Batch::load_unaligned(from + i), pivot = Batch::load_aligned(offsets + i);
      const Integers cell = Integers::load_aligned(cells + i);
      const Integers part = choose(x > pivot, Integers(2), choose(x == pivot, Integers(1), 0));
      (cell + cell + cell + xsimd::select(cell == outside, Integers(0), part))
          .store_aligned(cells + i);
    }
  }

  Rows source_;
  alignas(64) double value_buffer_[kBlock];
  alignas(64) double weight_buffer_[kBlock];
};

// Counts a block that holds nothing but the grid's few common values, by comparing it with each.
bool tally_common(const Grid& grid, const PlacedPoints& block, std::uint32_t* counts) {
  std::uint32_t found[Grid::kFew];
  std::size_t total = 0;
  for (std::size_t kind = 0; kind < grid.few; ++kind) {
    const Batch value(grid.common[kind].value);
    Integers matches[2] = {0, 0};
    for (std::size_t i = 0; i < block.padded; i += 2 * kLanes) {
      for (std::size_t half : {0, 1}) {
        const Mask same = Batch::load_unaligned(block.values + i + half * kLanes) == value;
        matches[half] = choose(same, matches[half] + 1, matches[half]);
      }
    }
    total += found[kind] = static_cast<std::uint32_t>(xsimd::reduce_add(matches[0] + matches[1]));
  }
  if (total != block.size) return false;
  for (std::size_t kind = 0; kind < grid.few; ++kind) counts[grid.common[kind].cell] += found[kind];
  return true;
}

Oddities tally(const Grid& grid, const Side& side, std::uint32_t* counts, Sum<>* masses) {
  // Increments of one counter wait for each other, so runs, as in sorted data, are added whole.
  constexpr std::size_t kRun = 32;
  Oddities met;
  std::size_t misses = 0;
  PlacedPoints block;
  for (std::size_t first = 0; first < side.size(); first += kBlock) {
    block.read(side, first);
    if (grid.few && !block.weights && misses < 8 + first / kBlock / 4) {
      if (tally_common(grid, block, counts)) continue;
      ++misses;
    }
    if (grid.dominant && !block.weights)
      counts[grid.dominant->cell] += block.skim(grid.dominant->value);
    met.infinite |= block.locate<false>(grid);
    std::size_t i = 0;
    for (; i + kRun <= block.size; i += kRun) {
      for (std::size_t j = 0; j < kRun; j += 8) block.fetch_ahead(i + j);
      if (block.is_run(i, kRun)) {
        counts[block.cells[i]] += kRun;
        continue;
      }
#pragma GCC unroll 32
      for (std::size_t j = 0; j < kRun; ++j) ++counts[block.cells[i + j]];
    }
    for (; i < block.size; ++i) ++counts[block.cells[i]];
    if (!block.weights) continue;
    Mask valid(true);
    for (i = 0; i < block.padded; i += kLanes) {
      valid = valid & (Batch::load_unaligned(block.weights + i) >= 0.0);
    }
    met.bad_weight |= !xsimd::all(valid);
    for (i = 0; i < block.size; ++i) masses[block.cells[i]].add(block.weights[i]);
  }
  return met;
}

double signed_moment(PlacedPoints& block, const std::int8_t* standings, double factor) {
  alignas(64) double signs[kBlock];
  for (std::size_t i = 0; i < block.padded; ++i) signs[i] = static_cast<std::int32_t>(standings[i]);
  Batch total(0.0);
  for (std::size_t i = 0; i < block.padded; i += kLanes) {
    const Batch sign = Batch::load_aligned(signs + i);
    Batch term = sign * Batch::load_aligned(block.offsets + i);
    if (block.weights) term *= Batch::load_unaligned(block.weights + i) * factor;
    total += xsimd::select(xsimd::abs(sign) == 1.0, term, Batch(0.0));
  }
  return xsimd::reduce_add(total);
}

void copy_open(const PlacedPoints& block, const std::int8_t* standings, const Sieve sieve) {
  for (std::size_t first = 0; first < block.padded; first += Bytes::size) {
    const auto open = Bytes::load_aligned(standings + first) == static_cast<std::int8_t>(kOpen);
    for (std::uint64_t lanes = open.mask(); lanes; lanes &= lanes - 1) {
      const std::size_t i = first + static_cast<std::size_t>(std::countr_zero(lanes));
      const std::size_t to = sieve.cursors[block.cells[i]]++;
      // Only another thread that writes to the input between two passes could break this bound.
      if (to >= sieve.values.size()) continue;
      sieve.values[to] = block.values[i];
      prefetch<Fetch::to_write>(&sieve.values[to], 64);
      if (block.weights) sieve.weights[to] = block.weights[i];
    }
  }
}

double sift(const Grid& grid, const Side& side, const Sieve& sieve) {
  Sum<> moment;
  PlacedPoints block;
  alignas(64) std::int8_t standings[kBlock];
  const Standing* table = sieve.standings;
  for (std::size_t first = 0; first < side.size(); first += kBlock) {
    block.read(side, first);
    if (grid.dominant && !block.weights) block.skim(grid.dominant->value);
    sieve.moments && !grid.pivots ? block.locate<true>(grid) : block.locate<false>(grid);
    for (std::size_t i = 0, end = block.padded; i < end; i += 16) {
      block.fetch_ahead(i);
      block.fetch_ahead(i + 8);
#pragma GCC unroll 16
      for (std::size_t j = i; j < i + 16; ++j) standings[j] = table[block.cells[j]];
    }
    if (sieve.moments) {
      const double *values = block.values, *edges = sieve.edges;
#pragma GCC unroll 8
      for (std::size_t i = 0, end = grid.pivots ? block.padded : 0; i < end; ++i) {
        block.offsets[i] = values[i] - edges[block.cells[i]];
      }
      moment.add(signed_moment(block, standings, sieve.factor));
    }
    copy_open(block, standings, sieve);
  }
  return moment.value();
}

void sort(std::span<double> keys, double* payload) {
  payload ? Network<true>(keys, payload).sort() : Network<false>(keys, payload).sort();
}

void merge(const SortedRun& u, const SortedRun& v, double* __restrict keys,
           double* __restrict payload) {
  const std::size_t n = u.values.size(), m = v.values.size();
  const double up = u.factor, down = v.factor;
  for (std::size_t i = 0; i < n; ++i) keys[i] = u.values[n - 1 - i];
  for (std::size_t i = 0; i < m; ++i) keys[n + i] = v.values[i];
  for (std::size_t i = 0; i < n; ++i) payload[i] = u.weights ? up * u.weights[n - 1 - i] : up;
  for (std::size_t i = 0; i < m; ++i) payload[n + i] = v.weights ? down * v.weights[i] : down;
  Network<true>({keys, n + m}, payload).merge();
}

void accumulate(std::span<double> numbers, double start) {
  simd::PrefixScan<std::plus<>> sums(Batch(0.0));
  for (std::size_t i = 0; i < numbers.size(); i += kLanes) {
    (sums(Batch::load_unaligned(&numbers[i])) + start).store_unaligned(&numbers[i]);
  }
}

void climb(const Staircase& stairs) {
  const std::size_t cells = stairs.counts[0].size();
  const std::uint64_t* __restrict u = stairs.counts[0].data(), * __restrict v =
                                                                   stairs.counts[1].data();
  const std::int64_t up = stairs.jumps[0], down = stairs.jumps[1];
  std::int64_t* __restrict levels = stairs.levels;
  double* __restrict heights = stairs.heights, * __restrict rises = stairs.rises;
  for (std::size_t i = 0; i < cells; ++i) {
    const std::int64_t rise = static_cast<std::int64_t>(u[i]) * up;
    levels[i + 1] = rise + static_cast<std::int64_t>(v[i]) * down;
    rises[i] = static_cast<double>(rise);
  }
  std::int64_t level = levels[0];
#pragma GCC unroll 8
  for (std::size_t i = 1; i <= cells; ++i) levels[i] = level += levels[i];
  for (std::size_t i = 0; i <= cells; ++i) heights[i] = static_cast<double>(levels[i]);
}

void mark(std::span<const std::uint64_t> u, std::span<const std::uint64_t> v,
          Standing* __restrict out) {
  for (std::size_t i = 0; i < u.size(); ++i) out[i] = u[i] | v[i] ? kOpen : kDone;
}

bool all_finite(std::span<const double> numbers) {
  std::int64_t odd = 0;
  for (const double x : numbers) odd |= x - x != 0;
  return odd == 0;
}

}  // namespace

STEINBOUND_KERNELS(PointKernels, edges, tally, sift, sort, merge, accumulate, all_finite, climb,
                   mark);

}  // namespace steinbound::exact
