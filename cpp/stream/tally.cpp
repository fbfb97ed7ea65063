#include "stream/tally.hpp"

#include "base/sum.hpp"

namespace steinbound::stream {

void Tally::raise_peak(double size, std::uint64_t at) {
  if (at != 0 && (peak_at == 0 || size > peak || (size == peak && at < peak_at))) {
    peak = size;
    peak_at = at;
  }
}

void Tally::merge(const Tally& other) {
  cells.merge(other.cells);
  raise_peak(other.peak, other.peak_at);
  worst_error = std::max(worst_error, other.worst_error);
  displacement += other.displacement;
  doubtful_mass += other.doubtful_mass;
}

void Tally::write(ByteWriter& out) const {
  out.integer(peak_at);
  for (double field : {peak, worst_error, displacement, doubtful_mass}) out.real(field);
  cells.write(out);
}

Tally Tally::read(ByteReader& in) {
  Tally tally;
  tally.peak_at = in.integer("peak's position");
  for (double* field :
       {&tally.peak, &tally.worst_error, &tally.displacement, &tally.doubtful_mass}) {
    *field = in.real("peak and rounding");
    ByteReader::require(*field >= 0, "its peak or a bound on rounding is negative");
  }
  ByteReader::require(tally.peak <= kFarthest, "its peak is out of range");
  tally.cells = Cells::read(in);
  return tally;
}

Measure Measure::of(const LimitLaw& law, std::vector<Cell> cells, const Tally& tally,
                    std::uint64_t additions, double unit) {
  Sum<> weight;
  for (const Cell& cell : cells) weight.add(cell.mass);
  const double total = weight.value();
  if (!(total > 0 && unit > 0 && tally.peak / unit <= kFarthest)) return {&law, {}, total};
  for (Cell& cell : cells) {
    cell = {cell.left / unit, cell.right / unit, cell.mass / total, cell.centre / unit};
  }
  // The error of the CDF, and the relative error of each moment: a rounding for each addition, and
  // a few for each weight, each cell and each value of the law.
  const double level = kRoundoff * (static_cast<double>(additions) + 0x1p14);
  const double wasserstein =
      tally.displacement / total / unit + 8 * level * (1 + tally.peak / unit);
  double moved = law.rise(tally.worst_error / unit);
  if (unit <= Tally::kNear / 16) {
    moved = std::min(moved, law.rise(Tally::kTrusted / unit) + tally.doubtful_mass / total);
  }
  return {&law, std::move(cells), total, wasserstein, moved + 2 * level};
}

Distances Measure::distances() const {
  const Distances exact = distances_from(*law, cells);
  Enclosure kolmogorov = exact.kolmogorov.widened(kolmogorov_slack);
  kolmogorov.upper = std::min(kolmogorov.upper, 1.0);
  kolmogorov.value = std::min(kolmogorov.value, 1.0);
  return {exact.wasserstein.widened(wasserstein_slack), kolmogorov};
}

}  // namespace steinbound::stream
