#include "distance/exact/short_columns.hpp"

#include "base/prefetch.hpp"
#include "simd/batch.hpp"

namespace steinbound::exact {
namespace {

using simd::Batch;
using simd::kLanes;

// Puts each of `count` columns in a lane. Spare lanes repeat the first. With `ahead`, starts to
// fetch the next kLanes columns.
void load(const SpacedSamples& columns, std::size_t first, std::size_t count, bool ahead,
          Batch* rows) {
  double converted[kLanes][kLongestShortColumn];
  const double* lanes[kLanes];
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    Values column = columns.first.x;
    column.data +=
        static_cast<std::ptrdiff_t>(first + (lane < count ? lane : 0)) * columns.value_spacing;
    lanes[lane] = column.read(converted[lane]).data();
    if (ahead && column.stride <= 8) {
      const std::byte* next =
          column.data + static_cast<std::ptrdiff_t>(kLanes) * columns.value_spacing;
      for (std::ptrdiff_t at = 0; at < column.stride * std::ptrdiff_t(column.size); at += 64) {
        prefetch<Fetch::soon>(next, at);
      }
    }
  }
  const std::size_t size = columns.first.size();
  std::size_t row = 0;
  for (; row + kLanes <= size; row += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      rows[row + lane] = Batch::load_unaligned(lanes[lane] + row);
    xsimd::transpose(rows + row, rows + row + kLanes);
  }
  for (; row < size; ++row) {
    alignas(64) double gathered[kLanes];
    for (std::size_t lane = 0; lane < kLanes; ++lane) gathered[lane] = lanes[lane][row];
    rows[row] = Batch::load_aligned(gathered);
  }
}

void areas(const ShortColumnKernels::Plan& plan, const std::array<SpacedSamples, 2>& columns,
           std::size_t first, std::span<double> out) {
  Batch sides[2][kLongestShortColumn];
  const auto unit = static_cast<double>(columns[0].first.size() * columns[1].first.size());
  for (std::size_t done = 0; done < out.size(); done += kLanes) {
    const std::size_t count = out.size() - done < kLanes ? out.size() - done : kLanes;
    // Sorting could lose a NaN, so NaNs are looked for beforehand.
    simd::Mask spoilt(false);
    for (std::size_t side : {0, 1}) {
      Batch* rows = sides[side];
      load(columns[side], first + done, count, done + 2 * kLanes <= out.size(), rows);
      for (std::size_t row = 0; row < columns[side].first.size(); ++row) {
        spoilt = spoilt | xsimd::isnan(rows[row]);
      }
      for (const auto [low, high] : plan.networks[side]) {
        const Batch a = rows[low], b = rows[high];
        rows[low] = xsimd::min(a, b);
        rows[high] = xsimd::max(a, b);
      }
    }
    Batch total = xsimd::select(spoilt, Batch(__builtin_nan("")), Batch(0.0));
    for (const auto& [u, v, mass] : plan.pairings)
      total += xsimd::abs(sides[0][u] - sides[1][v]) * mass;
    alignas(64) double results[kLanes];
    (total / unit).store_aligned(results);
    for (std::size_t lane = 0; lane < count; ++lane) out[done + lane] = results[lane];
  }
}

}  // namespace

STEINBOUND_KERNELS(ShortColumnKernels, areas);

}  // namespace steinbound::exact
