#include "stein/discrepancy.hpp"

#include "simd/batch.hpp"

namespace steinbound::stein {
namespace {

using simd::Batch;
using simd::kLanes;

// Only AVX-512 has 32 vector registers and a float64 estimate of 1 / √a worth refining.
constexpr bool kAvx512 = kLanes == 8;

XSIMD_INLINE Batch inverse_root(Batch a) {
  if constexpr (!kAvx512) return 1.0 / xsimd::sqrt(a);
  // y / √(1 - e) by its series. As |e| < 2^-13, the terms left out are under 2^-53.
  const Batch y = xsimd::rsqrt(a), e = xsimd::fnma(a * y, y, Batch(1.0));
  const Batch series = xsimd::fma(xsimd::fma(e, Batch(0.3125), Batch(0.375)), e, Batch(0.5));
  return xsimd::fma(y * e, series, y);
}

// Rows that share a panel, against some batches of columns. Differences are taken before products,
// since |x|² + |y|² - 2 x·y would cancel for neighbours that lie far from the centre.
template <std::size_t Rows, std::size_t Batches>
XSIMD_INLINE void add_tile(Panels panels, std::size_t row, std::size_t column, double* sums) {
  const std::size_t d = panels.d;
  const double* left = panels.data[row / kPanel * d].x + row % kPanel;
  const double* right = panels.data[column / kPanel * d].x + column % kPanel;
  Batch squares[Rows][Batches], scores[Rows][Batches], cross[Rows][Batches];
  for (std::size_t i = 0; i < Rows; ++i) {
    for (std::size_t j = 0; j < Batches; ++j) {
      squares[i][j] = 1.0, scores[i][j] = 0.0, cross[i][j] = static_cast<double>(d) - 3;
    }
  }
  const double* const end = left + 2 * kPanel * d;
  do {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Rows; ++i) {
#pragma GCC unroll 8
      for (std::size_t j = 0; j < Batches; ++j) {
        const Batch r = Batch::load_aligned(right + j * kLanes) - left[i];
        const Batch s = Batch::load_aligned(right + kPanel + j * kLanes), t = left[kPanel + i];
        squares[i][j] = xsimd::fma(r, r, squares[i][j]);
        scores[i][j] = xsimd::fma(s, t, scores[i][j]);
        cross[i][j] = xsimd::fma(s - t, r, cross[i][j]);
      }
    }
    right += 2 * kPanel;
  } while ((left += 2 * kPanel) != end);
#pragma GCC unroll 8
  for (std::size_t j = 0; j < Batches; ++j) {
    Batch sum = Batch::load_unaligned(sums + j * kLanes);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Rows; ++i) {
      const Batch root = inverse_root(squares[i][j]), w = root * root;
      const Batch bracket = xsimd::fma(w, xsimd::fma(w, Batch(3.0), cross[i][j]), scores[i][j]);
      sum = xsimd::fma(bracket, root * panels.weights[row + i], sum);
    }
    sum.store_unaligned(sums + j * kLanes);
  }
}

void add_rows(Panels panels, PointRange rows, PointRange columns, double* sums) {
  // A tile's three sums for each pair must all stay in registers.
  constexpr std::size_t kRows = kAvx512 ? 8 : 4, kWidth = 2 * kLanes;
  static_assert(kPanel % kRows == 0 && kPanel % kWidth == 0);
  for (std::size_t column = columns.first; column < columns.end; column += kWidth, sums += kWidth) {
    for (std::size_t row = rows.first; row < rows.end;) {
      if (row % kRows == 0 && row + kRows <= rows.end) {
        for (const std::size_t half : {std::size_t{0}, kLanes})
          add_tile<kRows, 1>(panels, row, column + half, sums + half);
        row += kRows;
      } else {
        add_tile<1, 2>(panels, row++, column, sums);
      }
    }
  }
}

}  // namespace

STEINBOUND_KERNELS(DiscrepancyKernels, add_rows);

}  // namespace steinbound::stein
