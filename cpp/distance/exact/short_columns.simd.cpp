#include "distance/exact/short_columns.hpp"

#include "base/prefetch.hpp"
#include "distance/exact/network.hpp"

namespace steinbound::exact {
namespace {

template <std::size_t Half>
struct Zipped {
  static constexpr std::uint64_t get(std::size_t lane, std::size_t lanes) {
    return (lane % 2 * 2 + Half) * lanes / 2 + lane / 2;
  }
};

template <std::size_t Half>
XSIMD_INLINE Batch zipped(Batch a, Batch b) {
  return xsimd::shuffle(
      a, b, xsimd::make_batch_constant<std::uint64_t, Zipped<Half>, Batch::arch_type>());
}

// Transposes a square in registers, which xsimd::transpose does through memory.
template <class From, class To>
XSIMD_INLINE void transpose(From from, To to) {
  Batch rows[kLanes], next[kLanes];
  for (std::size_t i = 0; i < kLanes; ++i) rows[i] = Batch::load_unaligned(from(i));
  for (std::size_t done = 1; done < kLanes; done *= 2) {
    for (std::size_t i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = zipped<0>(rows[i], rows[i + kLanes / 2]);
      next[2 * i + 1] = zipped<1>(rows[i], rows[i + kLanes / 2]);
    }
    for (std::size_t i = 0; i < kLanes; ++i) rows[i] = next[i];
  }
  for (std::size_t i = 0; i < kLanes; ++i) rows[i].store_unaligned(to(i));
}

void split(const Values& first, double* out, std::size_t spacing) {
  const Values column = first;
  for (std::size_t row = 0; row < column.size; row += kLanes) {
    const auto from = [&](std::size_t i) {
      return reinterpret_cast<const double*>(column.slice(row + i, 1).data);
    };
    for (std::size_t i = 0; i < kLanes; ++i) {
      prefetch(from(i), 64 * column.stride);
      prefetch(from(i), 64 * column.stride + 56);
    }
    for (std::size_t j = 0; j < 8; j += kLanes) {
      transpose([&](std::size_t i) { return from(i) + j; },
                [&](std::size_t i) { return out + (j + i) * spacing + row; });
    }
  }
}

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
        prefetch(next, at);
      }
    }
  }
  const std::size_t size = columns.first.size();
  std::size_t row = 0;
  for (; row + kLanes <= size; row += kLanes) {
    transpose([&](std::size_t i) { return lanes[i] + row; },
              [&](std::size_t i) { return reinterpret_cast<double*>(rows + row + i); });
  }
  for (; row < size; ++row) {
    alignas(64) double gathered[kLanes];
    for (std::size_t lane = 0; lane < kLanes; ++lane) gathered[lane] = lanes[lane][row];
    rows[row] = Batch::load_aligned(gathered);
  }
}

void areas(std::span<const ShortColumnKernels::Pairing> pairings,
           const std::array<SpacedSamples, 2>& columns, std::size_t first, std::span<double> out) {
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
      auto* keys = reinterpret_cast<double*>(rows);
      Network<false, 1>({keys, columns[side].first.size() * kLanes}, keys, nullptr).sort();
    }
    Batch total = xsimd::select(spoilt, Batch(__builtin_nan("")), Batch(0.0));
    for (const auto& [u, v, mass] : pairings) total += xsimd::abs(sides[0][u] - sides[1][v]) * mass;
    alignas(64) double results[kLanes];
    (total / unit).store_aligned(results);
    for (std::size_t lane = 0; lane < count; ++lane) out[done + lane] = results[lane];
  }
}

}  // namespace

STEINBOUND_KERNELS(ShortColumnKernels, areas, split);

}  // namespace steinbound::exact
