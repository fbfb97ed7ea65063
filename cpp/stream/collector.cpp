#include "stream/collector.hpp"

#include <cmath>

#include "stream/replay.hpp"

namespace steinbound::stream {
namespace {

// Leaves only the points in [from, to) that have weight, by moving the other places onto the first
// of them with no weight. Returns that point's place, or kBlock if there is none.
std::size_t keep_points(Points& points, std::size_t from, std::size_t to) {
  while (from < to && points.w[from] == 0) ++from;
  if (from == to) return kBlock;
  const double first = points.z[from];
  double lowest = first, highest = first;
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (i < from || i >= to) {
      points.z[i] = first;
      points.w[i] = 0;
    }
    lowest = std::min(lowest, points.z[i]);
    highest = std::max(highest, points.z[i]);
  }
  points.lowest = lowest;
  points.highest = highest;
  return from;
}

}  // namespace

void Collector::take(const Path& path, const PathBlock& block, std::uint64_t n,
                     std::vector<Cell>* atoms) {
  // The values that make no point: the burn-in, and with an estimated mean the first of all.
  const std::uint64_t silent = block.parameters->burn_in + path.estimates_mean;
  if (n + block.count <= silent) return;
  Emission out{{z_[free_row_].values, w_.values, 0, 0}, 0, false};
  path.emit(block, out);
  Points& points = out.points;

  std::optional<std::size_t> from;
  if (atoms || out.gaps || n < silent || block.count < kBlock) [[unlikely]] {
    put_in_order(points.z);
    put_in_order(points.w);
    from = keep_points(points, n < silent ? silent - n : 0, block.count);
    if (from == kBlock) return;
  }
  if (!(std::abs(points.lowest) <= kFarthest && std::abs(points.highest) <= kFarthest))
    throw Refusal();
  const double mass = kernels_.deposit(points, tally_.cells);
  if (std::isnan(mass)) throw Refusal();

  const double size = std::max(-points.lowest, points.highest);
  tally_.allow(points, mass, std::min(out.error + kScanError * size, kFarthest));
  if (size > peak_) {
    peak_ = size;
    peak_block_ = n;
    peak_from_ = from;
    free_row_ ^= 1;
  }
  if (!atoms) return;
  for (std::size_t i = *from; i < block.count; ++i) {
    if (points.w[i] > 0) atoms->push_back({points.z[i], points.z[i], points.w[i], points.z[i]});
  }
}

void Collector::put_in_order(double* row) const {
  double natural[kBlock];
  simd::kernels<PathKernels>().deinterleave(row, natural);
  std::ranges::copy(natural, row);
}

Tally Collector::finish() {
  if (peak_ >= 0) {
    double* z = z_[free_row_ ^ 1].values;
    if (!peak_from_) put_in_order(z);
    std::size_t place = peak_from_.value_or(0);
    while (std::abs(z[place]) != peak_) ++place;
    tally_.raise_peak(std::abs(peak_), peak_block_ + place + 1);
  }
  return std::move(tally_);
}

}  // namespace steinbound::stream
