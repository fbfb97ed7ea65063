// The moments of some steps of a stochastic approximation.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "simd/dispatch.hpp"

namespace steinbound::sgd {

// Columns of equal length, one after another.
struct ColumnTile {
  std::span<double> values;
  std::size_t rows;

  std::size_t columns() const { return values.size() / rows; }
  std::span<double> column(std::size_t j) const { return values.subspan(j * rows, rows); }
};

struct NormSums {
  double fourths;  // Σ |r|⁴
  double scaled;   // Σ |size × r|²
};

struct MomentKernels {
  // The sum of the step sizes, or NaN unless all are positive.
  double (*time)(std::span<const double> sizes);
  // Σ (x_k - x_{k-1})², where `before` precedes the column.
  double (*moves)(std::span<const double> column, double before);
  // Subtracts the column's mean from it, and returns that mean.
  double (*centre)(std::span<double> column);
  // Writes the product of each pair of columns to the square matrix `out`.
  void (*gram)(const ColumnTile& table, double* out);
  // Adds Σ r |r|², over the tile's rows r, to `out`.
  NormSums (*cubes)(const ColumnTile& table, const double* sizes, double* out);

  template <simd::Isa>
  static const MomentKernels& build();
};

struct StepMoments {
  std::uint64_t count = 0;
  double time = 0;                // Σ g
  std::vector<double> mean;       // of θ
  std::vector<double> scatter;    // Σ (θ - mean)(θ - mean)'
  std::vector<double> gradients;  // Σ G G'
  std::vector<double> cubes;      // Σ G |G|²
  double fourths = 0;             // Σ |G|⁴
  // Σ |θ_k - θ_{k-1}|² and Σ |g G|², which are equal if the steps are those of plain SGD.
  double moves = 0, pushes = 0;

  explicit StepMoments(std::size_t d) : mean(d), scatter(d * d), gradients(d * d), cubes(d) {}

  void merge(const StepMoments& other);
  bool is_finite() const;

  void write(ByteWriter& out) const;
  // Version 1 kept nothing from the cubes on, and those are then 0.
  static StepMoments read(ByteReader& in, std::size_t d, int version);
};

}  // namespace steinbound::sgd
