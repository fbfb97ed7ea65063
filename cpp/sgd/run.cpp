#include "sgd/run.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>

#include "base/fork_join.hpp"
#include "base/prefetch.hpp"
#include "base/rows.hpp"
#include "stream/replay.hpp"
#include "stream/settings.hpp"

namespace steinbound::sgd {
namespace {

constexpr std::uint64_t kFirstEpoch = 64;
// A worker converts about this many numbers at a time, which then stay in its cache.
constexpr std::size_t kTileValues = std::size_t{1} << 16;

// Reads the rows from `first` on. They usually lie row by row in memory, so all the columns of one
// strip are read while it is in the cache, and each fetches its share of a later strip.
void load(const std::vector<Values>& columns, std::size_t first, const ColumnTile& into) {
  constexpr std::size_t kLine = 64, kStripValues = 1024, kStripsAhead = 2;
  const std::size_t strip = std::clamp<std::size_t>(kStripValues / columns.size(), 32, 128);
  const auto stride = static_cast<std::size_t>(columns[0].stride);
  const std::size_t share =
      stride <= sizeof(double) * columns.size() ? strip * stride / columns.size() : 0;
  for (std::size_t row = 0; row < into.rows; row += strip) {
    std::size_t later = (first + row + kStripsAhead * strip) * stride;
    for (std::size_t j = 0; j < columns.size(); ++j, later += share) {
      for (std::size_t byte = 0; byte < share; byte += kLine) {
        prefetch(columns[0].data, later + byte);
      }
      columns[j].slice(first + row, std::min(strip, into.rows - row)).copy_to(&into.column(j)[row]);
    }
  }
}

// What a tile needs of the steps before it.
struct Antecedents {
  std::span<const double> centres;
  std::span<const double> deviations;
  std::span<const double> iterate;  // the one before the update's first
};

void add_tile(const Trajectory& steps, std::size_t first, const ColumnTile& table,
              std::span<double> buffer, const Antecedents& past, Epoch& epoch) {
  const MomentKernels& kernels = simd::kernels<MomentKernels>();
  const std::span<const double> sizes = steps.sizes.slice(first, table.rows).read(buffer.data());
  StepMoments moments(table.columns());
  moments.count = table.rows;
  moments.time = kernels.time(sizes);
  if (!(moments.time > 0)) throw Refusal();

  load(steps.iterates, first, table);
  for (std::size_t j = 0; j < table.columns(); ++j) {
    if (j < past.deviations.size() && past.deviations[j] > 0) {
      const stream::Settings settings{
          .kind = "iterate", .mean = past.centres[j], .std = past.deviations[j]};
      const stream::Path& path = *stream::PathId(settings);
      const Rows columns{Values::of(table.column(j)), Values::of(sizes)};
      stream::Position position;
      epoch.tallies[j].merge(
          stream::Segment{path, parameters_of(path, settings), columns}.replay(position, 1));
    }
    double before = past.iterate.empty() ? table.column(j)[0] : past.iterate[j];
    if (first > 0) steps.iterates[j].slice(first - 1, 1).copy_to(&before);
    moments.moves += kernels.moves(table.column(j), before);
    moments.mean[j] = kernels.centre(table.column(j));
  }
  kernels.gram(table, moments.scatter.data());
  load(steps.gradients, first, table);
  kernels.gram(table, moments.gradients.data());
  const NormSums norms = kernels.cubes(table, sizes.data(), moments.cubes.data());
  moments.fourths = norms.fourths;
  moments.pushes = norms.scaled;
  if (first == 0 && past.iterate.empty()) {
    // The run's starting point is not known, so its first step is taken on trust.
    for (std::size_t j = 0; j < table.columns(); ++j) {
      moments.moves += std::pow(sizes[0] * table.column(j)[0], 2);
    }
  }
  epoch.moments.merge(moments);
}

Epoch epoch_of(const Trajectory& steps, std::size_t first, std::size_t count,
               const Antecedents& past, std::size_t workers) {
  const std::size_t d = steps.iterates.size();
  const std::size_t rows =
      std::min(count, std::max<std::size_t>(kTileValues / d / kBlock, 1) * kBlock);
  const std::size_t tiles = parts_of(count, rows);
  // A thread needs some milliseconds of work, since a busy machine may take as long to run it.
  workers = std::clamp<std::size_t>(tiles / 8, 1, workers);
  std::vector<Epoch> parts(workers, Epoch(d));
  // Rows serve here only as aligned memory.
  const std::size_t numbers = (d + 1) * rows, lines = numbers / kBlock + 1;
  const auto buffers = std::unique_ptr<stream::Row[]>(new stream::Row[workers * lines]);
  fork_join(workers, tiles, [&](std::size_t worker, std::size_t tile) {
    const std::size_t taken = std::min(rows, count - tile * rows);
    const std::span<double> buffer(reinterpret_cast<double*>(&buffers[worker * lines]), numbers);
    add_tile(steps, first + tile * rows, {buffer.first(d * taken), taken}, buffer.last(taken), past,
             parts[worker]);
  });
  for (std::size_t worker = 1; worker < workers; ++worker) parts[0].merge(parts[worker]);
  if (!parts[0].moments.is_finite()) throw Refusal();
  return std::move(parts[0]);
}

}  // namespace

void Epoch::merge(const Epoch& other) {
  moments.merge(other.moments);
  for (std::size_t j = 0; j < tallies.size(); ++j) tallies[j].merge(other.tallies[j]);
}

Descent Descent::updated(const Trajectory& steps, std::size_t workers) const {
  const std::size_t d = steps.iterates.size(), size = steps.sizes.size;
  const auto fits = [size](const Values& column) { return column.size == size; };
  if (d == 0 || d > kMostCoordinates || (n_ > 0 && d != last_iterate_.size()) ||
      steps.gradients.size() != d || !std::ranges::all_of(steps.iterates, fits) ||
      !std::ranges::all_of(steps.gradients, fits)) {
    throw std::invalid_argument("the steps do not have the run's shape");
  }
  Descent next = *this;
  if (size == 0) return next;
  next.last_iterate_.resize(d);
  for (std::size_t j = 0; j < d; ++j)
    steps.iterates[j].slice(size - 1, 1).copy_to(&next.last_iterate_[j]);
  steps.sizes.slice(size - 1, 1).copy_to(&next.last_size_);

  for (std::size_t first = 0, count; first < size; first += count) {
    const bool burning = next.n_ < burn_in_.value_or(0);
    if (!burning && next.epochs_.empty()) next.open_epoch();
    const std::uint64_t room = next.steps_to_next_epoch();
    count = std::min<std::uint64_t>(size - first, room);
    // The burn-in is checked like the rest, and then dropped.
    Epoch part =
        epoch_of(steps, first, count, {next.centres_, next.deviations_, last_iterate_}, workers);
    next.n_ += count;
    if (burning) continue;
    part.merge(*next.epochs_.back());
    next.epochs_.back() = std::make_shared<const Epoch>(std::move(part));
    if (!next.moments().is_finite()) throw Refusal();
    if (count == room) next.open_epoch();
  }
  return next;
}

std::uint64_t Descent::steps_to_next_epoch() const {
  const std::uint64_t origin = burn_in_.value_or(0);
  if (n_ < origin) return origin - n_;
  return std::max(std::bit_ceil(n_ - origin + 1), kFirstEpoch) - (n_ - origin);
}

void Descent::open_epoch() {
  const std::size_t d = last_iterate_.size();
  if (epochs_.size() == kKeptEpochs) {
    if (burn_in_) {
      Epoch joined = *epochs_[0];
      joined.merge(*epochs_[1]);
      epochs_[1] = std::make_shared<const Epoch>(std::move(joined));
    }
    epochs_.erase(epochs_.begin());
  }
  const StepMoments past = moments();
  centres_ = past.mean;
  deviations_.assign(d, 0);
  for (std::size_t j = 0; j < d && past.count > 0; ++j) {
    const double deviation = std::sqrt(past.scatter[j * d + j] / past.time);
    if (std::isfinite(deviation)) deviations_[j] = deviation;
  }
  epochs_.push_back(std::make_shared<const Epoch>(d));
}

StepMoments Descent::moments() const {
  StepMoments all(last_iterate_.size());
  for (const auto& epoch : epochs_) all.merge(epoch->moments);
  return all;
}

stream::Measure Descent::measure(std::size_t coordinate) const {
  stream::Tally all;
  for (const auto& epoch : epochs_) all.merge(epoch->tallies.at(coordinate));
  // A step is added to a tally once, and each update merges that tally once more.
  return stream::Measure::of(kNormal, all.cells.occupied(all.peak), all, 2 * n_, 1);
}

}  // namespace steinbound::sgd
