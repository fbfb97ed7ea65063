// One run of a stochastic approximation. Like a stream's monitor, it is a value that never changes.
//
// The run is cut into epochs that double in length. Each coordinate's points are standardised by
// the mean and variance of the epochs before their own, since those of the whole run come too late.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/values.hpp"
#include "sgd/moments.hpp"
#include "stream/tally.hpp"

namespace steinbound::sgd {

inline constexpr std::size_t kMostCoordinates = 1024;
inline constexpr std::size_t kKeptEpochs = 4;

// One column for each coordinate.
struct Trajectory {
  std::vector<Values> iterates;
  std::vector<Values> gradients;
  Values sizes;
};

struct Epoch {
  StepMoments moments;
  std::vector<stream::Tally> tallies;  // one for each coordinate

  explicit Epoch(std::size_t d) : moments(d), tallies(d) {}
  void merge(const Epoch& other);
};

class Descent {
 public:
  // With no burn-in given, the earliest epochs are dropped as the run grows, which leaves out
  // between a sixteenth and an eighth of it.
  explicit Descent(std::optional<std::uint64_t> burn_in) : burn_in_(burn_in) {}

  // Throws Refusal for a number that is not finite, or a step size that is not positive.
  Descent updated(const Trajectory& steps, std::size_t workers) const;

  std::uint64_t n() const { return n_; }
  const std::vector<double>& last_iterate() const { return last_iterate_; }
  double last_size() const { return last_size_; }
  const std::vector<std::shared_ptr<const Epoch>>& epochs() const { return epochs_; }
  StepMoments moments() const;
  stream::Measure measure(std::size_t coordinate) const;

  std::string to_bytes() const;
  static Descent from_bytes(std::string_view bytes, int version);

 private:
  std::uint64_t steps_to_next_epoch() const;
  void open_epoch();

  std::optional<std::uint64_t> burn_in_;
  std::uint64_t n_ = 0;
  std::vector<double> last_iterate_;
  double last_size_ = 0;
  std::vector<std::shared_ptr<const Epoch>> epochs_;  // the last is still open
  // What the open epoch is standardised by. A coordinate whose deviation is 0 makes no points.
  std::vector<double> centres_;
  std::vector<double> deviations_;
};

}  // namespace steinbound::sgd
