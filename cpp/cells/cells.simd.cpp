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

struct LaneContents {
  Batch mass, moment;

  Content total() const { return {xsimd::reduce_add(mass), xsimd::reduce_add(moment)}; }
};

// The content of the points that `weigh` keeps. Every call adds in the same order, so keeping fewer
// points never gives more mass, and an empty cell gets exactly none.
template <class Weigh>
XSIMD_INLINE LaneContents gather(const Points& points, Weigh weigh) {
  constexpr std::size_t kChains = 4;
  Batch mass[kChains] = {0.0, 0.0, 0.0, 0.0};
  Batch moment[kChains] = {0.0, 0.0, 0.0, 0.0};
  for (std::size_t i = 0; i < kBlock; i += kChains * kLanes) {
    for (std::size_t chain = 0; chain < kChains; ++chain) {
      const Batch z = simd::loaded_once(points.z + i + chain * kLanes);
      const Batch w = weigh(z, simd::loaded_once(points.w + i + chain * kLanes));
      mass[chain] += w;
      moment[chain] = xsimd::fma(w, z, moment[chain]);
    }
  }
  return {(mass[0] + mass[1]) + (mass[2] + mass[3]),
          (moment[0] + moment[1]) + (moment[2] + moment[3])};
}

XSIMD_INLINE LaneContents gather_above(const Points& points, Batch edge) {
  return gather(points,
                [edge](Batch z, Batch w) { return xsimd::select(z >= edge, w, Batch(0.0)); });
}

bool is_even(int low, int high) {
  return low >= grid::kHalf - grid::kEven && high < grid::kHalf + grid::kEven;
}

// A lane holds neighbouring points, and so crosses fewer edges than the block. Each lane starts at
// its own lowest cell. Returns false, having added nothing, if one still crosses too many.
bool deposit_by_lane(const Points& points, LaneContents rest, int low, int high,
                     Content* contents) {
  Batch least[2] = {points.highest, points.highest}, most[2] = {points.lowest, points.lowest};
  for (std::size_t i = 0; i < kBlock; i += 2 * kLanes) {
    for (std::size_t chain = 0; chain < 2; ++chain) {
      const Batch z = simd::loaded_once(points.z + i + chain * kLanes);
      least[chain] = xsimd::min(least[chain], z);
      most[chain] = xsimd::max(most[chain], z);
    }
  }
  Batch cell = xsimd::floor(xsimd::min(least[0], least[1]) * grid::kPerUnit);
  const Batch last = xsimd::floor(xsimd::max(most[0], most[1]) * grid::kPerUnit);
  const int edges = static_cast<int>(xsimd::reduce_max(last - cell));
  if (edges > kMostEdges) return false;
  alignas(64) double firsts[kLanes], masses[kLanes], moments[kLanes];
  cell.store_aligned(firsts);
  for (int step = 0; step <= edges; ++step) {
    cell += 1.0;
    const LaneContents above =
        step < edges ? gather_above(points, cell * (1.0 / grid::kPerUnit)) : LaneContents{0.0, 0.0};
    (rest.mass - above.mass).store_aligned(masses);
    (rest.moment - above.moment).store_aligned(moments);
    rest = above;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      // Past its last cell a lane adds exactly nothing.
      const int at = std::min(static_cast<int>(firsts[lane]) + grid::kHalf + step, high);
      contents[at - low].add({masses[lane], moments[lane]});
    }
  }
  return true;
}

void scatter(const Points& points, int low, int high, Content* contents) {
  int cells[kBlock];
  if (is_even(low, high)) {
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
  alignas(64) double terms[kBlock][2];  // not Contents, which would first be cleared
  for (std::size_t i = 0; i < kBlock; ++i) {
    terms[i][0] = points.w[i];
    terms[i][1] = points.w[i] * points.z[i];
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kBlock; ++i) contents[cells[i]].add({terms[i][0], terms[i][1]});
}

double deposit(const Points& points, Cells& cells) {
  const LaneContents all = gather(points, [](Batch, Batch w) { return w; });
  Content rest = all.total();
  const double mass = rest.mass;
  if (rest.moment - rest.moment != 0) return std::numeric_limits<double>::quiet_NaN();
  const int low = grid::cell_of(points.lowest);
  const int high = grid::cell_of(points.highest);
  Content* contents = cells.open(low, high);
  if (high - low > 2 && high - low <= 3 * kMostEdges && is_even(low, high) &&
      deposit_by_lane(points, all, low, high, contents)) {
    return mass;
  }
  if (high - low > kMostEdges) {
    scatter(points, low, high, contents);
    return mass;
  }
  for (int cell = low; cell < high; ++cell) {
    const Content above = gather_above(points, grid::edge(cell + 1)).total();
    (contents++)->add({rest.mass - above.mass, rest.moment - above.moment});
    rest = above;
  }
  contents->add(rest);
  return mass;
}

}  // namespace

STEINBOUND_KERNELS(CellKernels, deposit);

}  // namespace steinbound
