// The sufficient statistics of a sample, and the one pass that finds them.
#pragma once

#include <cstddef>
#include <limits>

#include "base/rows.hpp"
#include "base/sum.hpp"

namespace steinbound::mle {

// What a model needs beside the count and the total.
enum class Extra { none, squares, log, log_complement };

// The values that a model allows, and the statistic that it needs of them.
struct Recipe {
  double least = 0;  // both ends are finite, and allowed
  double most = 0;
  bool whole = false;
  Extra extra = Extra::none;
};

struct SampleSums {
  double count = 0;
  Sum<> total;
  Sum<> logs;
  // The squared deviations from the mean add up to squares * unit^2. The unit is a power of two
  // that keeps the squares of very large or very small data inside float64's range.
  Sum<> squares;
  double unit = 1;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  // As two numbers, so that the difference of two close means keeps its digits.
  Sum<> mean() const;
  // The root of the sum of squared deviations.
  double spread() const;
  void set_spread(double spread);
  void merge(const SampleSums& other, Extra extra);
};

// A power of two in which numbers of about this size can be squared and added. Usually 1.
double unit_for(double size);

// `sums` with the rows added, but for those that their companion, if any, masks with a nonzero
// byte. Throws a Refusal if the recipe does not allow them all. The result does not depend on
// `workers`.
SampleSums added(SampleSums sums, const Rows& rows, const Recipe& recipe, bool omit_nan,
                 std::size_t workers);

}  // namespace steinbound::mle
