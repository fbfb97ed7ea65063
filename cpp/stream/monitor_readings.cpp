// What a monitor says of its stream.
#include <bit>
#include <cmath>

#include "stream/monitor.hpp"

namespace steinbound::stream {

Snapshot Monitor::snapshot_of(Mark mark, const Rows& rest) const {
  // While no earlier point has gone into a cell, the held points are known exactly.
  const bool exact = mark.tally.peak_at == 0;
  std::vector<Cell> cells;
  if (exact) {
    cells.reserve(rest.size());
    mark.tally = segment(rest).replay(mark.position, cells);
    std::ranges::sort(cells, {}, &Cell::left);
  } else {
    mark.tally.merge(segment(rest).replay(mark.position, 1));
    cells = mark.tally.cells.occupied(mark.tally.peak);
  }
  const auto& [n, totals] = mark.position;
  const double j = static_cast<double>(n) - path_->estimates_mean;
  const Estimates estimates = path_->estimate(totals, j, parameters_);
  // A weight is added within its tally, and then once for each later tally that is merged.
  const std::uint64_t additions = std::min<std::uint64_t>(n, kMostInOneTally) + n / kBlock;
  Measure measure =
      Measure::of(*path_->law, std::move(cells), mark.tally, additions, estimates.unit);
  const bool has_point = !measure.cells.empty();
  const double scale = parameters_.scale;
  return {
      .measure = std::move(measure),
      .peak = has_point ? mark.tally.peak / estimates.unit : 0,
      .peak_at = has_point ? mark.tally.peak_at : 0,
      .largest_deviation = totals[kLargest].high / scale,
      .partial_sum = estimates.partial_sum / scale,
      .mean = parameters_.shift + estimates.mean / scale,
      .std = j > 0 ? std::sqrt(estimates.variance) / scale : Estimates::kUnknown,
      .long_run_std = j > 0 ? std::sqrt(estimates.long_run_variance) / scale : Estimates::kUnknown};
}

void Monitor::add_reading(std::vector<Reading>& readings, const Mark& mark,
                          const Rows& rest) const {
  const Snapshot snapshot = snapshot_of(mark, rest);
  if (snapshot.measure.cells.empty()) return;
  readings.push_back({mark.position.n + rest.size(), snapshot.measure.distances(), snapshot.peak});
}

// The rows from the end of the head on.
std::vector<Reading> Monitor::past_readings() const {
  std::vector<Reading> readings;
  for (const auto& mark : unread_) add_reading(readings, *mark);
  readings.insert(readings.end(), readings_.begin(), readings_.end());
  return readings;
}

std::vector<Reading> Monitor::history() const {
  std::vector<Reading> readings;
  for (std::size_t count = 1; count < head().size(); count *= 2) {
    add_reading(readings, {}, head().slice(0, count));
  }
  for (const Reading& reading : past_readings()) readings.push_back(reading);
  if (readings.empty() || readings.back().n != n()) add_reading(readings, done_, held_.columns());
  return readings;
}

std::vector<Stretch> Monitor::stretches(bool of_head) const {
  std::vector<Stretch> pieces;
  if (of_head || n() <= kHead) {
    // Four values show a spread, but a very short stream needs each of its values as a stretch.
    const std::uint64_t length =
        std::clamp<std::uint64_t>(std::bit_floor(head().size() / 64), 1, 4);
    Spacing{0, length, scale()}.add(pieces, 0, head());
    return pieces;
  }
  profile_.spacing(n(), scale()).add(pieces, position().n, held_.columns());
  return profile_.extended(pieces, scale()).stretches();
}

}  // namespace steinbound::stream
