#include "watch/seasons.hpp"

#include <algorithm>
#include <vector>

namespace steinbound::watch {
namespace {

// In blocks. A shorter season belongs to a finer scale, or is one that a stage learns at once.
constexpr Count kShortest[] = {19, 12, 12};

// The first lag at which the heights repeat about as well as at any, or 0. A lag's misfit is its
// mean squared difference over that of the lags up to it, which no trend or random walk makes
// small.
Count period_of(std::span<const std::int16_t> heights) {
  std::vector<double> misfits{1};
  double sum = 0, noise = 0;
  for (std::size_t lag = 1; 3 * lag <= heights.size(); ++lag) {
    std::int32_t squares = 0;
    for (std::size_t i = lag; i < heights.size(); ++i) {
      const std::int16_t step = heights[i] - heights[i - lag];
      squares += step * step;
    }
    const double mean = static_cast<double>(squares) / (heights.size() - lag);
    sum += mean;
    if (lag == 1) noise = mean;
    // Unrelated steps often line up roughly, so the fewer the turns the closer they must agree.
    const bool close = 48 * (mean - noise) * lag * lag < sum * heights.size();
    misfits.push_back(close ? mean * lag / sum : 1);
  }
  const double best = std::ranges::min(misfits);
  if (best > 0.5) return 0;
  auto at = std::ranges::find_if(misfits, [=](double each) { return each <= 1.25 * best + 0.03; });
  while (at + 1 < misfits.end() && at[1] < at[0]) ++at;
  return at + 1 < misfits.end() ? at - misfits.begin() : 0;
}

}  // namespace

void Seasons::append(const Values& values) {
  constexpr Count kBlock = block_of(0);
  double buffer[512];
  for (std::size_t first = 0; first < values.size; first += std::size(buffer)) {
    auto left = values.slice(first, std::min(std::size(buffer), values.size - first)).read(buffer);
    while (!left.empty()) {
      const std::size_t size = std::min<Count>(left.size(), kBlock - count_ % kBlock);
      double sum = scales_[0].partial;
#pragma GCC unroll 16
      for (const double x : left.first(size)) sum += x / kBlock;
      scales_[0].partial = sum;
      left = left.subspan(size);
      if ((count_ += size) % kBlock == 0) close_block();
    }
  }
}

void Seasons::close_block() {
  for (std::size_t k = 0; k < kScales && count_ % block_of(k) == 0; ++k) {
    Scale& scale = scales_[k];
    if (k + 1 < kScales) scales_[k + 1].partial += scale.partial / 8;
    if (scale.means.size() == kMeans) scale.means.pop_back();
    scale.means.push_front(scale.partial);
    scale.partial = 0;
    scale.life -= scale.life > 0;
    scale.fresh += scale.fresh < kMeans;
  }
}

// The mean so many blocks back, as it would have been after the last change.
double Seasons::Scale::mean(Count back) const {
  const double moved = means[back] + offset;
  return life > 0 && back >= fresh && std::isfinite(moved) ? moved : means[back];
}

void Seasons::Scale::learn(Count shortest) {
  if (means.size() < 3 * shortest) return;
  // The few greatest and least are clipped, so that a spike does not hide a season.
  std::vector<double> levels(means.size());
  for (Count back = 0; back < levels.size(); ++back) levels[back] = mean(back);
  std::vector<double> order = levels;
  const std::size_t clipped = order.size() / 128 + 1;
  std::ranges::nth_element(order, order.begin() + clipped);
  const double low = order[clipped];
  std::ranges::nth_element(order, order.begin() + clipped, std::greater());
  const double high = order[clipped];
  if (!(high > low && std::isfinite(high - low))) return;
  std::vector<std::int16_t> heights;
  for (double x : levels) heights.push_back((std::clamp(x, low, high) - low) / (high - low) * 1024);
  const Count found = period_of(heights);
  if (found < shortest) return;
  if (life == 0) offset = 0;
  period = found;
  life = means.size() + period;
  swing = high - low;
}

Band Seasons::Scale::range(Count nearest, Count furthest) const {
  Band band{INFINITY, -INFINITY};
  for (Count back = nearest; back <= furthest && back < means.size(); ++back) {
    band = {std::min(band.low, mean(back)), std::max(band.high, mean(back))};
  }
  return band;
}

void Seasons::learn() {
  for (std::size_t k = 0; k < kScales; ++k) scales_[k].learn(kShortest[k]);
}

bool Seasons::any() const { return std::ranges::any_of(scales_, &Scale::life); }

bool Seasons::expect(double level, Count age) const {
  for (std::size_t k = 0; k < kScales; ++k) {
    const Scale& scale = scales_[k];
    if (scale.life == 0 || age > 64 * scale.period * block_of(k)) continue;
    const Count slack = scale.period / 16 + 2;
    for (const Count back : {scale.period, 2 * scale.period}) {
      const auto [low, high] = scale.range(back - slack, back + slack);
      if (!Band{low - scale.swing / 4, high + scale.swing / 4}.excludes(level)) return true;
    }
  }
  return false;
}

Band Seasons::fence() const {
  Band widest{INFINITY, -INFINITY};
  for (const Scale& scale : scales_) {
    if (scale.life == 0) continue;
    const auto [low, high] = scale.range(2, 2 * scale.period);
    widest = {std::min(widest.low, low - scale.swing / 2),
              std::max(widest.high, high + scale.swing / 2)};
  }
  return any() ? widest : Band{};
}

void Seasons::move_to(double level, Count lag) {
  for (std::size_t k = 0; k < kScales; ++k) {
    Scale& scale = scales_[k];
    if (scale.life == 0) continue;
    scale.life = (scale.life + 1) / 2;  // the season did not foretell this, so it may be none
    scale.offset = level - scale.means[scale.period - 1];
    scale.fresh = std::min<Count>(lag / block_of(k), kMeans);
  }
}

void Seasons::write(ByteWriter& out) const {
  out.integer(count_);
  for (const Scale& scale : scales_) {
    for (const double mean : scale.means) out.real(mean);
    for (const double field : {scale.partial, scale.swing, scale.offset}) out.real(field);
    for (const Count field : {scale.period, scale.life, scale.fresh}) out.integer(field);
  }
}

Seasons Seasons::read(ByteReader& in) {
  Seasons seasons;
  seasons.count_ = in.integer("history's count");
  for (std::size_t k = 0; k < kScales; ++k) {
    Scale& scale = seasons.scales_[k];
    scale.means.resize(std::min<Count>(seasons.count_ / block_of(k), kMeans));
    for (double& mean : scale.means) mean = in.finite("history");
    scale.partial = in.finite("history");
    for (double* field : {&scale.swing, &scale.offset}) *field = in.real("season");
    scale.period = in.integer("season's period", scale.means.size() / 2);
    scale.life = in.integer("season's life", scale.period < kShortest[k] ? 0 : 2 * kMeans);
    scale.fresh = in.integer("season's fresh means", kMeans);
  }
  return seasons;
}

}  // namespace steinbound::watch
