#include "distance/exact/kernels.hpp"

#include <functional>

#include "distance/exact/network.hpp"
#include "distance/exact/placed_points.hpp"

namespace steinbound::exact {
namespace {

static_assert(kLanes <= kPadding);

template <bool ByBits>
void edges_by(const Grid& grid, double* out) {
  const Ruler<ByBits> ruler(grid);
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

void edges(const Grid& grid, double* out) {
  (grid.by_bits ? edges_by<true> : edges_by<false>)(grid, out);
}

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
  Oddities met;
  std::size_t misses = 0;
  for_each_block<kBlock>(side, [&](std::size_t first, const Block& rows) {
    PlacedPoints block(side, first, rows);
    if (grid.few && !block.weights && misses < 8 + first / kBlock / 4) {
      if (tally_common(grid, block, counts)) return;
      ++misses;
    }
    if (grid.dominant && !block.weights)
      counts[grid.dominant->cell] += block.skim(grid.dominant->value);
    met.infinite |= block.locate<false>(
        grid, [&block, counts](std::size_t at, const auto&) __attribute__((always_inline)) {
          // Increments of one counter wait for each other, so a run is added whole.
          if (block.is_run(at)) {
            counts[block.cells[at]] += kChunk;
            return;
          }
#pragma GCC unroll 32
          for (std::size_t j = 0; j < kChunk; ++j) ++counts[block.cells[at + j]];
        });
    counts[grid.cells()] -= static_cast<std::uint32_t>(block.padded - block.size);
    if (!block.weights) return;
    Mask valid(true);
    for (std::size_t i = 0; i < block.padded; i += kLanes) {
      valid = valid & (Batch::load_unaligned(block.weights + i) >= 0.0);
    }
    met.bad_weight |= !xsimd::all(valid);
    for (std::size_t i = 0; i < block.size; ++i) masses[block.cells[i]].add(block.weights[i]);
  });
  return met;
}

// The standings of eight cells, two bits each.
XSIMD_INLINE std::int64_t packed(const Standing* standings, const std::int64_t* cells) {
  std::int64_t word = 0;
#pragma GCC unroll 8
  for (std::size_t j = 8; j-- > 0;) {
    word = word * 4 + standings[cells[j]];
    asm("" : "+r"(word));  // Vectorised, this chain takes four times as long.
  }
  return word;
}

// Returns twice the block's moment.
template <bool Moments, bool Sure>
Batch sift_block(const Grid& grid, PlacedPoints& block, const Sieve sieve) {
  static_assert(kAbove == 1 && kOpen == 2 && kBelow == 3);
  const double *values = block.values, *weights = Sure ? nullptr : block.weights;
  const bool simple = grid.is_simple();
  const Integers first(grid.first);
  Picks open;
  Batch moment(0.0);
  const Integers to_top = 62 - xsimd::to_int(2.0 * simd::lane_numbers());
  block.locate<Sure>(grid, [&](std::size_t at, const auto& ruler) __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (std::size_t row = 0; row < kChunk; row += 8) {
      const std::int64_t word = packed(sieve.standings, block.cells + at + row);
      open.mark(at + row, [&](std::size_t i) __attribute__((always_inline)) {
        // As the top bits of a float, kAbove is 2, kBelow is -2 and kOpen is -0.
        const Integers shifted = Integers(word >> 2 * (i - at - row)).data << to_top.data;
        const Integers top = shifted & (std::int64_t{3} << 62);
        if constexpr (Moments) {
          // On the whole line the first cell, whose edge is not the ruler's, never has a sign.
          const Batch edge = Sure || simple
                                 ? ruler.edge_of(Integers::load_aligned(block.cells + i) + first)
                                 : block.looked_up(sieve.edges, i);
          Batch term = Batch::load_unaligned(values + i) - edge;
          if constexpr (!Sure) {
            if (weights) term *= Batch::load_unaligned(weights + i) * sieve.factor;
            term = xsimd::select(from_bits(top) != 0.0, term, Batch(0.0));
          }
          moment = xsimd::fma(from_bits(top), term, moment);
        }
        return xsimd::batch_bool_cast<double>(top == bits_of(-0.0));
      });
    }
  });
  for (const std::size_t i : open.listed(block.padded)) {
    const std::size_t to = sieve.cursors[block.cells[i]]++;
    // Only another thread that writes to the input between two passes could break this bound.
    if (to >= sieve.values.size()) continue;
    sieve.values[to] = values[i];
    prefetch<Fetch::to_write>(&sieve.values[to], 64);
    if (weights) sieve.weights[to] = weights[i];
  }
  return moment;
}

double sift(const Grid& grid, const Side& side, const Sieve& sieve) {
  const auto general = sieve.moments ? sift_block<true, false> : sift_block<false, false>;
  const auto quick = sieve.moments ? sift_block<true, true> : sift_block<false, true>;
  const bool sure = sieve.finite && grid.is_simple() && !side.paired();
  Sum<Batch> moment;
  for_each_block<kBlock>(side, [&](std::size_t first, const Block& rows) {
    PlacedPoints block(side, first, rows);
    if (grid.dominant && !block.weights) block.skim(grid.dominant->value);
    moment.add((sure && block.size == block.padded ? quick : general)(grid, block, sieve));
  });
  return xsimd::reduce_add(moment.value()) / 2;
}

void sort(std::span<const double> from, double* keys, double* payload) {
  payload ? Network<true>(from, keys, payload).sort() : Network<false>(from, keys, payload).sort();
}

void merge(const SortedRun& u, const SortedRun& v, double* __restrict keys,
           double* __restrict payload) {
  const std::size_t n = u.values.size(), m = v.values.size();
  const double up = u.factor, down = v.factor;
  for (std::size_t i = 0; i < n; ++i) keys[i] = u.values[n - 1 - i];
  for (std::size_t i = 0; i < m; ++i) keys[n + i] = v.values[i];
  for (std::size_t i = 0; i < n; ++i) payload[i] = u.weights ? up * u.weights[n - 1 - i] : up;
  for (std::size_t i = 0; i < m; ++i) payload[n + i] = v.weights ? down * v.weights[i] : down;
  Network<true>({keys, n + m}, keys, payload).merge();
}

void accumulate(std::span<double> numbers, double start) {
  simd::PrefixScan<std::plus<>> sums(Batch(0.0));
  for (std::size_t i = 0; i < numbers.size(); i += kLanes) {
    (sums(Batch::load_unaligned(&numbers[i])) + start).store_unaligned(&numbers[i]);
  }
}

void climb(const Staircase stairs) {
  struct Plus {
    XSIMD_INLINE Batch operator()(Batch a, Batch b) const {
      return from_bits(bits_of(a) + bits_of(b));
    }
  };
  simd::PrefixScan<Plus> sums(Batch(0.0));
  const auto gain = [&](std::size_t side, std::size_t i) {
    const auto* counts = reinterpret_cast<const std::int64_t*>(stairs.counts[side].data());
    return Integers(Integers::load_unaligned(counts + i).data * stairs.jumps[side]);
  };
  const std::int64_t start = stairs.levels[0];
  for (std::size_t i = 0; i <= stairs.counts[0].size(); i += kLanes) {
    const Integers rise = gain(0, i), change = rise + gain(1, i);
    const Integers level = bits_of(sums(from_bits(change))) - change + start;
    level.store_unaligned(stairs.levels + i);
    xsimd::to_float(level).store_unaligned(stairs.heights + i);
    xsimd::to_float(rise).store_unaligned(stairs.rises + i);
  }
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
