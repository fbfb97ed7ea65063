// Likelihood ratios of counts, averaged over conjugate priors centred on the θ under test.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace steinbound::mle {

enum class PriorKind {
  gamma,          // the count has the mean θ size, and a prior is worth so many events
  gamma_by_size,  // as `gamma`, but a prior is worth so much of `size`
  inverse_gamma,  // as `gamma`, but it is 1 / θ whose mean the prior has right
  beta,           // the count is of successes in `size` trials, and a prior is worth so many trials
};

class CountMixture {
 public:
  CountMixture(PriorKind prior, double count, double size, std::span<const double> worths,
               std::span<const double> weights);

  std::size_t rungs() const { return rungs_.size(); }
  // The logarithm of one prior's ratio. It is convex in θ, and at an end of the space is its limit.
  double term(std::size_t rung, double theta) const;
  // The logarithm of the weighted sum of the ratios.
  double log_evidence(double theta) const;

 private:
  struct Rung {
    double worth;
    double weight;
    double constant;  // the part of its term that is free of θ
  };

  PriorKind prior_;
  double count_;
  double size_;
  std::vector<Rung> rungs_;
};

}  // namespace steinbound::mle
