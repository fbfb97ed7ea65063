#include "distance/exact/counts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/fork_join.hpp"

namespace steinbound::exact {
namespace {

constexpr std::size_t kLongestSlice = 1 << 23;  // Between slices the caller can be interrupted.
constexpr std::size_t kHugePage = (1 << 21) / sizeof(double);

}  // namespace

Side Extract::side(std::size_t which, std::size_t first, std::size_t count) const {
  const Side all{{Values::of(values[which].span()), Values::of(weights[which].span())}};
  return all.slice(first, count);
}

CellCounts::CellCounts(const Sides& sides, const LineSpan& extent, std::size_t count, int depth,
                       double fineness, std::size_t workers)
    : workers_(workers), placed_(place_grid(sides, extent, count, depth, fineness)) {
  const std::size_t total = sides[0].size() + sides[1].size();
  slices_.reserve(workers + 2);
  for (std::size_t side : {0, 1}) {
    const std::size_t size = sides[side].size();
    const std::size_t parts =
        std::max((2 * workers * size + total) / (2 * total), size / kLongestSlice + 1);
    for (std::size_t part = 0; part < parts; ++part) {
      const std::size_t first = size * part / parts, end = size * (part + 1) / parts;
      slices_.push_back({side, sides[side].slice(first, end - first), {}, {}, {}});
    }
  }
  const std::size_t entries = cells() + 1;
  const bool weighted = sides[0].paired() || sides[1].paired();
  fork_join(workers, slices_.size(), [&](std::size_t, std::size_t task) {
    Slice& slice = slices_[task];
    slice.counts.resize(entries);
    if (weighted) slice.masses.resize(entries);
    slice.oddities = simd::kernels<PointKernels>().tally(placed_.grid, slice.points,
                                                         slice.counts.data(), slice.masses.data());
  });
  for (Slice& slice : slices_) {
    oddities_.infinite |= slice.oddities.infinite;
    oddities_.bad_weight |= slice.oddities.bad_weight;
    Scratch<std::uint64_t>& counts = counts_[slice.side];
    std::vector<Sum<>>& masses = masses_[slice.side];
    if (counts.size() == 0) {
      counts = Scratch<std::uint64_t>(entries);
      std::fill_n(std::ranges::copy(slice.counts, counts.data()).out, kPadding, 0);
      masses = std::move(slice.masses);
      continue;
    }
    for (std::size_t cell = 0; cell < entries; ++cell) counts[cell] += slice.counts[cell];
    for (std::size_t cell = 0; cell < masses.size(); ++cell) masses[cell].add(slice.masses[cell]);
  }
}

LineSpan CellCounts::extent_of(std::size_t first, std::size_t end) const {
  const double stop = edges()[end];
  const double last = end == cells()
                          ? placed_.grid.extent.last
                          : std::nextafter(stop, -std::numeric_limits<double>::infinity());
  return {edges()[first], stop, last};
}

Extract CellCounts::extract(std::span<const Standing> standings,
                            std::span<const std::uint32_t> open, bool moments,
                            std::array<double, 2> jumps) {
  std::uint32_t sizes[2] = {};
  for (const std::uint32_t cell : open) {
    for (Slice& slice : slices_) {
      const std::uint32_t count = std::exchange(slice.counts[cell], sizes[slice.side]);
      sizes[slice.side] += count;
    }
  }
  Extract extract;
  for (std::size_t side : {0, 1}) {
    extract.values[side] = Scratch<double>(sizes[side]);
    if (!masses_[side].empty()) extract.weights[side] = Scratch<double>(sizes[side]);
    // The pass would meet all the fresh pages at once, and could not be interrupted meanwhile.
    for (std::size_t i = kHugePage; i < sizes[side]; i += kHugePage) {
      extract.values[side][i] = 0;
      if (!masses_[side].empty()) extract.weights[side][i] = 0;
      check_interrupt();
    }
  }
  fork_join(workers_, slices_.size(), [&](std::size_t, std::size_t task) {
    Slice& slice = slices_[task];
    const Sieve sieve{standings.data(),
                      edges().data(),
                      slice.counts.data(),
                      extract.values[slice.side].span(),
                      extract.weights[slice.side].data(),
                      moments,
                      slice.counts.back() == 0 && !slice.oddities.infinite,
                      jumps[slice.side]};
    slice.moment = simd::kernels<PointKernels>().sift(placed_.grid, slice.points, sieve);
  });
  for (const Slice& slice : slices_) {
    extract.moment += slice.moment * (slice.points.paired() ? 1 : jumps[slice.side]);
  }
  return extract;
}

}  // namespace steinbound::exact
