// The means and second moments of some steps of a stochastic approximation.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::sgd {

// Columns of equal length, one after another.
struct Table {
  std::span<double> values;
  std::size_t rows;

  std::size_t columns() const { return values.size() / rows; }
  std::span<double> column(std::size_t j) const { return values.subspan(j * rows, rows); }
};

struct MomentKernels {
  // Subtracts the column's mean from it, and returns that mean.
  double (*centre)(std::span<double> column);
  // Writes the product of each pair of columns to the square matrix `out`.
  void (*gram)(const Table& table, double* out);

  template <simd::Isa>
  static const MomentKernels& build();
};

struct Moments {
  std::uint64_t count = 0;
  double time = 0;                // Σ g
  std::vector<double> mean;       // of θ
  std::vector<double> scatter;    // Σ (θ - mean)(θ - mean)'
  std::vector<double> gradients;  // Σ G G'

  explicit Moments(std::size_t d) : mean(d), scatter(d * d), gradients(d * d) {}

  void merge(const Moments& other);
  bool is_finite() const;

  void write(ByteWriter& out) const;
  static Moments read(ByteReader& in, std::size_t d);
};

}  // namespace steinbound::sgd
