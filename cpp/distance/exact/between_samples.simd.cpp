#include "distance/exact/between_samples.hpp"

#include "base/sum.hpp"
#include "distance/enclose.hpp"
#include "distance/exact/for_steps.hpp"

namespace steinbound::exact {
namespace {

constexpr std::size_t kBlock = 256;

double area(const Steps& steps) {
  Sum<Batch> total;
  for_steps(steps, [&](Batch left, Batch right, Batch height) {
    // D is 0 on the two infinite stretches.
    total.add(xsimd::select(height != 0.0, xsimd::abs(height) * (right - left), Batch(0.0)));
  });
  return xsimd::reduce_add(total.value());
}

double gap(const Steps& steps) {
  Batch largest(0.0);
  for_steps(steps, [&](Batch left, Batch right, Batch height) {
    largest = xsimd::max(largest, xsimd::select(left < right, xsimd::abs(height), Batch(0.0)));
  });
  return xsimd::reduce_max(largest);
}

// The distance is also the mean gap between points of equal rank. Within an extent, a partner that
// lies outside it counts as lying on its edge.
double paired_area(const LineSpan& extent, std::size_t lead, std::span<const double> ahead,
                   std::span<const double> behind) {
  const std::size_t early = lead < behind.size() ? lead : behind.size();
  const std::size_t pairs =
      ahead.size() < behind.size() - early ? ahead.size() : behind.size() - early;
  double total =
      lead > early ? static_cast<double>(lead - early) * (extent.stop - extent.start) : 0;
  for (const double x : behind.first(early)) total += x - extent.start;
  behind = behind.subspan(early);
  Batch gaps(0.0);
  std::size_t i = 0;
  for (; i + kLanes <= pairs; i += kLanes) {
    gaps += xsimd::abs(Batch::load_unaligned(&ahead[i]) - Batch::load_unaligned(&behind[i]));
  }
  for (; i < pairs; ++i) total += std::abs(ahead[i] - behind[i]);
  for (const double x : (ahead.size() > pairs ? ahead : behind).subspan(pairs))
    total += extent.stop - x;
  return total + xsimd::reduce_add(gaps);
}

double settle_area(const CellLevels& cells, std::span<Standing> standings) {
  Sum<> total;
  double settled[kBlock];
  for (std::size_t first = 0; first < standings.size(); first += kBlock) {
    const std::size_t size = standings.size() - first < kBlock ? standings.size() - first : kBlock;
    const double* __restrict heights = cells.heights.data() + first;
    const double* __restrict rises = cells.rises.data() + first;
    Standing* __restrict standing = standings.data() + first;
    for (std::size_t i = 0; i < size; ++i) {
      const double after = heights[i + 1];
      const double highest = heights[i] + rises[i], lowest = after - rises[i];
      const double clearance = kClearance * (highest - lowest);
      // In integers and without branches, so that the compiler vectorises it.
      const int above = lowest > clearance, below = highest < -clearance;
      const int open = (standing[i] != kDone) & !(above | below);
      standing[i] = static_cast<Standing>(
          (standing[i] != kDone) * (above * kAbove + below * kBelow) + open * kOpen);
      settled[i] = after * static_cast<double>(1 - open);
    }
    total.add(area({cells.edges.subspan(first, size + 1), {settled, size}}));
  }
  return total.value();
}

double settle_gap(const CellLevels& cells, std::span<Standing> standings, double known) {
  Batch largest(known);
  for_steps({cells.edges, cells.heights.subspan(1)},
            [&](Batch, Batch, Batch height) { largest = xsimd::max(largest, xsimd::abs(height)); });
  known = xsimd::reduce_max(largest);
  for (std::size_t i = 0; i < standings.size(); ++i) {
    const double top = cells.heights[i] + cells.rises[i];
    const Enclosure gap =
        enclose_gap({cells.heights[i], top, 0}, {0, top - cells.heights[i + 1], 0});
    standings[i] = gap.upper > known ? standings[i] : kDone;
  }
  return known;
}

}  // namespace

STEINBOUND_KERNELS(StepKernels, settle_area, settle_gap, area, gap, paired_area);

}  // namespace steinbound::exact
