#include "watch/chernoff.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

namespace steinbound::watch {

ScoreLaw::ScoreLaw(const Bins& bins, const Counts& counts, std::size_t test) : top_(-kTopScore) {
  const double total = total_of(counts);
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    if (counts[bin] == 0) continue;
    const double score = scores_[size_] = oriented(unpacked(bins.scores[bin]), test);
    mean_ += score * (shares_[size_++] = counts[bin] / total);
    top_ = std::max(top_, score);
  }
  for (std::size_t i = 0; i < size_; ++i) scores_[i] -= top_;
}

// Every λ >= 0 gives a true bound, so stopping early is safe.
ScoreLaw::Tilt ScoreLaw::tilt(double target) const {
  // Scores differ by at least 1, so from this λ on the top score has all the weight.
  constexpr double kSteepest = 64;
  if (!(target > mean_)) return {};
  const double aim = target - top_;
  double slope = aim < 0 ? 0 : kSteepest, low = 0, high = kSteepest;
  for (int round = 0;; ++round) {
    double mass = 0, first = 0, second = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      const double weight = shares_[i] * (slope > 0 ? std::exp(slope * scores_[i]) : 1);
      mass += weight;
      first += weight * scores_[i];
      second += weight * scores_[i] * scores_[i];
    }
    const double mean = first / mass, step = (aim - mean) / (second / mass - mean * mean);
    if (aim >= 0 || round == 60 || std::abs(step) <= 1e-4 * slope) {
      return {slope, slope * top_ + std::log(mass)};
    }
    (mean < aim ? low : high) = slope;
    // Newton's step, unless a rare bin makes it leap.
    slope = std::min(slope + step, 2 * slope + 0.125);
    if (!(slope > low && slope < high)) slope = (low + high) / 2;
  }
}

double ScoreLaw::slack(double sum, double length) const {
  const auto [slope, cumulant] = tilt(sum / length);
  if (!(slope > 0)) return 0;
  std::array<std::complex<double>, kBins> terms, turns;
  double variance = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    terms[i] = shares_[i] * std::exp(slope * (scores_[i] + top_) - cumulant);
    variance += terms[i].real() * std::pow(scores_[i] + top_ - sum / length, 2);
  }
  // Under the tilt, no value of the sum is more likely than the mean modulus of its characteristic
  // function over any number of equally spaced angles. That is even, so half of them will do.
  const int half = 1 + static_cast<int>(1.5 * std::sqrt(variance * length)), angles = 2 * half + 1;
  for (std::size_t i = 0; i < size_; ++i) {
    turns[i] = std::polar(1.0, 2 * std::numbers::pi * scores_[i] / angles);
  }
  double moduli = 1;
  for (int angle = 1; angle <= half; ++angle) {
    std::complex<double> value = 0;
    for (std::size_t i = 0; i < size_; ++i) value += terms[i] *= turns[i];
    moduli += 2 * std::pow(std::norm(value), length / 2);
  }
  // Markov's inequality for the excess of the sum over a point that lies `gap` below it.
  const double gap = std::ceil(1 / slope), series = std::pow(2 * std::sinh(slope / 2), -2);
  return std::max(0.0, -std::log(moduli / angles * series / gap) - slope * gap);
}

std::vector<ScoreLaw::Tilt> ScoreLaw::ladder(double longest) const {
  double slope = std::ldexp(0.25, -std::ilogb(longest) / 2);
  std::array<double, kBins> powers;
  for (std::size_t i = 0; i < size_; ++i) powers[i] = std::exp(slope * scores_[i]);
  std::vector<Tilt> tilts;
  tilts.reserve(32);
  for (; slope <= 4; slope *= 2) {
    double mass = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      mass += shares_[i] * powers[i];
      powers[i] *= powers[i];
    }
    tilts.push_back({slope, slope * top_ + std::log(mass)});
  }
  return tilts;
}

double least_share(Count hits, Count trials, double exponent) {
  const double share = static_cast<double>(hits) / trials, misses = trials - hits;
  double low = 0, high = share;
  for (int round = 0; hits > 0 && round < 30; ++round) {
    const double p = (low + high) / 2;
    const double divergence =
        hits * std::log(share / p) + (misses > 0 ? misses * std::log((1 - share) / (1 - p)) : 0);
    (divergence >= exponent ? low : high) = p;
  }
  return low;
}

}  // namespace steinbound::watch
