// How much Markov chains say about a mean.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace steinbound::prior {

struct ChainSummary {
  double mean;
  double sd;
  // The effective sample size: the mean's Monte Carlo error is sd / sqrt(effective).
  double effective;
};

// The effective sample size is that of Stan and ArviZ for a mean: chains are split in half, and
// autocorrelations are summed by Geyer's initial monotone sequence. Where that runs past 64 lags,
// the draws are averaged in fours, which leaves the variance of their mean as it was, and the sum
// starts again. So the time is linear, however slowly the chains mix.
class Chains {
 public:
  // `draws` is `chains` runs of equal length, at least 4. Their squares must not overflow.
  ChainSummary summarise(std::span<const double> draws, std::size_t chains);

 private:
  struct Sweep {
    // Within and between the halves.
    double variance;
    // The sum of the autocorrelations at all lags, negative ones included.
    double time;
    // False if the lags ran out first.
    bool ended;
  };

  Sweep sum_autocorrelations() const;
  void average_in_fours();

  // The half chains, each less its mean and followed by zeros.
  std::vector<double> halves_;
  std::vector<double> means_;
  std::size_t length_ = 0, stride_ = 0;
};

}  // namespace steinbound::prior
