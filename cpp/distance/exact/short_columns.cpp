#include "distance/exact/short_columns.hpp"

#include <algorithm>
#include <bit>

#include "base/fork_join.hpp"
#include "base/rows.hpp"

namespace steinbound::exact {
namespace {

using Pairing = ShortColumnKernels::Pairing;

// Where the steps of the two quantile functions overlap, in units of 1 / (n m).
std::vector<Pairing> pairings(std::size_t n, std::size_t m) {
  std::vector<Pairing> found;
  for (std::size_t at = 0, i = 0, j = 0; at < n * m;) {
    const std::size_t next = std::min((i + 1) * m, (j + 1) * n);
    found.push_back({static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j),
                     static_cast<double>(next - at)});
    at = next;
    i += at == (i + 1) * m;
    j += at == (j + 1) * n;
  }
  return found;
}

}  // namespace

bool are_short(const std::array<SpacedSamples, 2>& columns, std::size_t count) {
  return count >= 64 && std::ranges::all_of(columns, [](const SpacedSamples& side) {
           return !side.first.paired() && side.first.size() > 0 &&
                  side.first.size() <= kLongestShortColumn;
         });
}

void short_column_areas(const std::array<SpacedSamples, 2>& columns, std::size_t workers,
                        std::span<double> out) {
  const std::size_t n = columns[0].first.size(), m = columns[1].first.size();
  const std::vector<Pairing> pairs = pairings(n, m);
  const std::size_t share = std::bit_ceil(65536 / (n + m));
  workers = workers_for(out.size() * (n + m), workers);
  fork_join(workers, parts_of(out.size(), share), [&](std::size_t, std::size_t task) {
    const std::size_t start = task * share;
    simd::kernels<ShortColumnKernels>().areas(
        pairs, columns, start, out.subspan(start, std::min(share, out.size() - start)));
  });
}

}  // namespace steinbound::exact
