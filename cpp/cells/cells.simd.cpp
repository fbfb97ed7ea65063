// A block of a path spans few cells, and a scalar histogram would stall on adding to the same one
// again and again. So we take a masked sum at each edge that the block crosses.
#include "cells/cells.hpp"

#include "simd/batch.hpp"

namespace steinbound {
namespace {

using simd::Batch;
using simd::kLanes;

// Past this many edges, one pass that scatters each point costs less.
constexpr int kMostEdges = 3 * kLanes / 2;

// The content of the points that `weigh` keeps. Every call adds in the same order, so keeping fewer
// points never gives more mass, and an empty cell gets exactly none.
template <class Weigh>
XSIMD_INLINE Content gather(const Points& points, Weigh weigh) {
  constexpr std::size_t kChains = 4;
  Batch mass[kChains] = {0.0, 0.0, 0.0, 0.0};
  Batch moment[kChains] = {0.0, 0.0, 0.0, 0.0};
  for (std::size_t i = 0; i < kBlock; i += kChains * kLanes) {
    for (std::size_t chain = 0; chain < kChains; ++chain) {
      const Batch z = Batch::load_unaligned(points.z + i + chain * kLanes);
      const Batch w = weigh(z, Batch::load_unaligned(points.w + i + chain * kLanes));
      mass[chain] += w;
      moment[chain] = xsimd::fma(w, z, moment[chain]);
    }
  }
  return {xsimd::reduce_add((mass[0] + mass[1]) + (mass[2] + mass[3])),
          xsimd::reduce_add((moment[0] + moment[1]) + (moment[2] + moment[3]))};
}

void scatter(const Points& points, int low, int high, Content* contents) {
  int cells[kBlock];
  if (low >= grid::kHalf - grid::kEven && high < grid::kHalf + grid::kEven) {
    alignas(64) double steps[kBlock];
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      xsimd::floor(Batch::load_unaligned(points.z + i) * grid::kPerUnit).store_aligned(steps + i);
    }
    for (std::size_t i = 0; i < kBlock; ++i) {
      cells[i] = static_cast<int>(steps[i]) + (grid::kHalf - low);
    }
  } else {
    for (std::size_t i = 0; i < kBlock; ++i) cells[i] = grid::cell_of(points.z[i]) - low;
  }
  Content terms[kBlock];
  for (std::size_t i = 0; i < kBlock; ++i) terms[i] = {points.w[i], points.w[i] * points.z[i]};
  for (std::size_t i = 0; i < kBlock; ++i) contents[cells[i]].add(terms[i]);
}

double deposit(const Points& points, Cells& cells) {
  Content rest = gather(points, [](Batch, Batch w) { return w; });
  const double mass = rest.mass;
  if (rest.moment - rest.moment != 0) return std::numeric_limits<double>::quiet_NaN();
  const int low = grid::cell_of(points.lowest);
  const int high = grid::cell_of(points.highest);
  Content* contents = cells.open(low, high);
  if (high - low > kMostEdges) {
    scatter(points, low, high, contents);
    return mass;
  }
  for (int cell = low; cell < high; ++cell) {
    const Batch edge = grid::edge(cell + 1);
    const Content above = gather(
        points, [edge](Batch z, Batch w) { return xsimd::select(z >= edge, w, Batch(0.0)); });
    (contents++)->add({rest.mass - above.mass, rest.moment - above.moment});
    rest = above;
  }
  contents->add(rest);
  return mass;
}

}  // namespace

STEINBOUND_KERNELS(CellKernels, deposit);

}  // namespace steinbound
