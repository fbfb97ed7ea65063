#include "sgd/moments.hpp"

#include "simd/batch.hpp"

namespace steinbound::sgd {
namespace {

using simd::Batch;
using simd::kLanes;

double time(std::span<const double> sizes) {
  const std::size_t whole = sizes.size() / kLanes * kLanes;
  Batch sums = 0.0, least = 1.0;
  for (std::size_t i = 0; i < whole; i += kLanes) {
    sums += Batch::load_unaligned(&sizes[i]);
    least = xsimd::min(least, Batch::load_unaligned(&sizes[i]));
  }
  double sum = xsimd::reduce_add(sums);
  for (double size : sizes.subspan(whole)) sum += size > 0 ? size : NAN;
  return xsimd::all(least > 0.0) ? sum : NAN;
}

double moves(std::span<const double> column, double before) {
  const double* const x = column.data();
  Batch sums = 0.0;
  std::size_t i = 1;
  for (; i + 2 * kLanes <= column.size(); i += 2 * kLanes) {
    const Batch a = Batch::load_unaligned(x + i) - Batch::load_unaligned(x + i - 1);
    const Batch b =
        Batch::load_unaligned(x + i + kLanes) - Batch::load_unaligned(x + i + kLanes - 1);
    sums += a * a + b * b;
  }
  double sum = xsimd::reduce_add(sums) + (x[0] - before) * (x[0] - before);
  for (; i < column.size(); ++i) sum += (x[i] - x[i - 1]) * (x[i] - x[i - 1]);
  return sum;
}

double centre(std::span<double> column) {
  // Summed as differences from the first value, so that a constant column has exactly no spread.
  const double first = column[0];
  const std::size_t whole = column.size() / kLanes * kLanes;
  Batch sums = 0.0;
  for (std::size_t i = 0; i < whole; i += kLanes) sums += Batch::load_unaligned(&column[i]) - first;
  double sum = xsimd::reduce_add(sums);
  for (double x : column.subspan(whole)) sum += x - first;
  const double mean = first + sum / static_cast<double>(column.size());
  for (double& x : column) x -= mean;
  return mean;
}

// Three columns against three at a time, whose nine sums fit in any processor's registers.
void gram(const ColumnTile& table, double* out) {
  constexpr std::size_t kSide = 3;
  const std::size_t d = table.columns(), whole = table.rows / kLanes * kLanes;
  for (std::size_t i = 0; i < d; i += kSide) {
    for (std::size_t j = 0; j <= i; j += kSide) {
      const double *left[kSide], *right[kSide];
      Batch sums[kSide][kSide];
      for (std::size_t a = 0; a < kSide; ++a) {
        left[a] = table.column(std::min(i + a, d - 1)).data();
        right[a] = table.column(std::min(j + a, d - 1)).data();
        for (Batch& sum : sums[a]) sum = 0.0;
      }
      for (std::size_t row = 0; row < whole; row += kLanes) {
        for (std::size_t a = 0; a < kSide; ++a) {
          for (std::size_t b = 0; b < kSide; ++b) {
            sums[a][b] = xsimd::fma(Batch::load_unaligned(left[a] + row),
                                    Batch::load_unaligned(right[b] + row), sums[a][b]);
          }
        }
      }
      double totals[kSide][kSide];
      for (std::size_t a = 0; a < kSide; ++a) {
        for (std::size_t b = 0; b < kSide; ++b) totals[a][b] = xsimd::reduce_add(sums[a][b]);
      }
      for (std::size_t a = 0; a < kSide && i + a < d; ++a) {
        for (std::size_t b = 0; b < kSide && j + b < d; ++b) {
          double total = totals[a][b];
          for (std::size_t row = whole; row < table.rows; ++row)
            total += left[a][row] * right[b][row];
          out[(i + a) * d + j + b] = out[(j + b) * d + i + a] = total;
        }
      }
    }
  }
}

NormSums cubes(const ColumnTile& table, const double* sizes, double* out) {
  constexpr std::size_t kStrip = 256;
  const std::size_t d = table.columns();
  Batch fourths = 0.0, pushes = 0.0;
  for (std::size_t first = 0; first < table.rows; first += kStrip) {
    const std::size_t rows = std::min(kStrip, table.rows - first), whole = rows / kLanes * kLanes;
    alignas(64) double norms[kStrip] = {};
    for (std::size_t j = 0; j < d; ++j) {
      const double* x = &table.column(j)[first];
      for (std::size_t i = 0; i < rows; ++i) norms[i] += x[i] * x[i];
    }
    for (std::size_t j = 0; j < d; ++j) {
      const double* x = &table.column(j)[first];
      Batch sum = 0.0;
      for (std::size_t i = 0; i < whole; i += kLanes) {
        sum += Batch::load_unaligned(x + i) * Batch::load_aligned(norms + i);
      }
      out[j] += xsimd::reduce_add(sum);
      for (std::size_t i = whole; i < rows; ++i) out[j] += x[i] * norms[i];
    }
    for (std::size_t i = 0; i < rows; i += kLanes) {
      fourths += Batch::load_aligned(norms + i) * Batch::load_aligned(norms + i);
    }
    for (std::size_t i = 0; i < rows; ++i) norms[i] *= sizes[first + i] * sizes[first + i];
    for (std::size_t i = 0; i < rows; i += kLanes) pushes += Batch::load_aligned(norms + i);
  }
  return {xsimd::reduce_add(fourths), xsimd::reduce_add(pushes)};
}

}  // namespace

STEINBOUND_KERNELS(MomentKernels, time, moves, centre, gram, cubes);

}  // namespace steinbound::sgd
