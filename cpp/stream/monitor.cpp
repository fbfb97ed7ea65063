// How a monitor takes values.
#include "stream/monitor.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace steinbound::stream {
namespace {

// Marks up to here stay unread. There are 9, of at most 64 KiB each.
constexpr std::uint64_t kLastUnread = std::uint64_t{1} << 20;

void append_to(std::vector<double>& held, const Values& values) {
  held.resize(held.size() + values.size);
  values.copy_to(held.data() + held.size() - values.size);
}

bool all_within(const std::vector<double>& values, double low, double high) {
  int within = 1;
  for (double x : values) within &= (x >= low) & (x <= high);
  return within;
}

}  // namespace

Monitor::Monitor(Settings settings)
    : settings_(std::move(settings)),
      path_(settings_),
      parameters_(parameters_of(*path_, settings_)),
      is_scaled_(path_->scaling != Scaling::by_data) {}

void Monitor::Held::append(const Rows& more) {
  append_to(x, more.x);
  append_to(companion, more.companion);
}

Monitor Monitor::updated(Rows columns, std::size_t workers) const {
  if (columns.companion.size != (path_->has_companion ? columns.size() : 0)) {
    throw std::invalid_argument("the companion column does not match the values");
  }
  if (columns.size() > kMostValues - n()) {
    throw std::invalid_argument("a stream may have at most 2**53 values");
  }
  Monitor next = *this;
  if (columns.size() == 0) return next;
  const auto take = [&columns](std::size_t count) {
    count = std::min(count, columns.size());
    return std::exchange(columns, columns.slice(count, columns.size() - count)).slice(0, count);
  };

  next.choose_frame(columns.x);
  const std::size_t anchor = head_ ? kBlock : kHead;
  if (!head_ || n() % kBlock != 0) {
    next.held_.append(take(anchor - n() % anchor));
    if (next.n() % anchor == 0) next.run_held();
  }
  if (columns.size() >= kBlock) {
    next.absorb(next.replay(next.position(), take(columns.size() / kBlock * kBlock), workers));
  }
  next.held_.append(columns);

  // Held values are tried now, so that the call that brings a bad one is the one refused.
  if (const auto [low, high] = next.ordinary_range(); !next.held_.x.empty() && low > high) {
    Position trial = next.position();
    next.segment(next.held_.columns()).replay(trial, 1);
  }
  return next;
}

// Deviations of at most kOrdinary leave every sum and every z far from overflow, even after 2^53
// values and the fitting of the grid.
std::pair<double, double> Monitor::ordinary_range() const {
  constexpr std::pair<double, double> kNone{1, 0};
  const double shift = parameters_.shift;
  const double most = is_scaled_ ? kOrdinary / std::max(parameters_.factor, 1.0) : 0;
  if (n() == 0 && path_->estimates_mean) return kNone;
  if (!(position().totals[kLargest].high <= most && std::abs(shift * scale()) < 1e300))
    return kNone;
  const double reach = most / scale(), largest = std::numeric_limits<double>::max();
  double low = std::max(shift - reach, -largest);
  const double high = std::min(shift + reach, largest);
  if (path_->lifted_slot) low = std::max(shift / kOrdinary, std::numeric_limits<double>::min());
  return all_within(held_.x, low, high) && all_within(held_.companion, 0, kOrdinary)
             ? std::pair(low, high)
             : kNone;
}

// While every deviation is 0 the scale makes no difference, so it can be chosen late.
void Monitor::choose_frame(const Values& x) {
  if (n() == 0 && path_->estimates_mean) x.slice(0, 1).copy_to(&parameters_.shift);
  double buffer[kBlock];
  for (std::size_t first = 0; !is_scaled_ && first < x.size; first += kBlock) {
    const auto values = x.slice(first, std::min(kBlock, x.size - first)).read(buffer);
    const auto found =
        std::ranges::find_if(values, [&](double v) { return v != parameters_.shift; });
    if (found == values.end()) continue;
    // A minute first deviation may be followed by ordinary ones, so it is raised no further than
    // its square needs.
    const double first_size = std::abs(*found - parameters_.shift);
    parameters_.scale =
        scale_for(first_size < 0x1p-100 ? std::min(first_size * 0x1p480, 1.0) : first_size);
    parameters_.factor = 1 / std::min(first_size * parameters_.scale, 2.0);
    is_scaled_ = true;
  }
}

// Where the unit of the limit law is estimated, stretch the grid so that it is near 1. The estimate
// is from the later half of the head alone, which a start far from equilibrium disturbs least.
void Monitor::fit_grid() {
  if (std::isnan(path_->estimate({}, 1, parameters_).long_run_variance)) return;
  Parameters trial = parameters_;
  if (path_->estimates_mean) trial.shift = held_.x[kHead / 2];
  Position position;
  Segment{*path_, trial, held_.columns().slice(kHead / 2, kHead / 2)}.replay(position, 1);
  const double j = static_cast<double>(position.n - path_->estimates_mean);
  const double unit = path_->estimate(position.totals, j, trial).unit;
  if (std::isnormal(unit)) parameters_.factor /= unit;
}

void Monitor::run_held() {
  if (!head_) fit_grid();
  absorb(replay(position(), held_.columns(), 1));
  if (!head_) head_ = std::make_shared<const Held>(std::move(held_));
  held_ = {};
}

Monitor Monitor::flushed() const {
  Monitor next = *this;
  if (head_) next.run_held();
  return next;
}

Progress Monitor::replay(Position start, const Rows& columns, std::size_t workers) const {
  Pieces pieces{profile_.spacing(start.n + columns.size(), scale())};
  pieces.stretches.reserve(columns.size() / pieces.spacing.length + 2);
  std::vector<Mark> marks;
  for (std::size_t first = 0, count; first < columns.size(); first += count) {
    const std::uint64_t next_row = std::max<std::uint64_t>(std::bit_ceil(start.n + 1), kHead);
    count = std::min<std::uint64_t>({columns.size() - first, next_row - start.n, kMostInOneTally});
    Tally tally = segment(columns.slice(first, count)).replay(start, workers, &pieces);
    marks.push_back({start, std::move(tally)});
  }
  return {std::move(marks), std::move(pieces.stretches)};
}

void Monitor::absorb(const Progress& progress) {
  profile_ = profile_.extended(progress.stretches, scale());
  for (const Mark& mark : progress.marks) {
    done_.position = mark.position;
    done_.tally.merge(mark.tally);
    if (!std::has_single_bit(done_.position.n)) continue;
    if (done_.position.n <= kLastUnread && readings_.empty()) {
      unread_.push_back(std::make_shared<const Mark>(done_));
    } else {
      add_reading(readings_, done_);
    }
  }
}

Monitor Monitor::absorbed(const Progress& progress) const {
  Monitor next = *this;
  next.absorb(progress);
  return next;
}

}  // namespace steinbound::stream
