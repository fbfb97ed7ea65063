#include "stein/sequences.hpp"

#include <algorithm>
#include <cmath>

#include "base/sum.hpp"

namespace steinbound::stein {

TailSums tail_sums(std::span<const double> constants, double unit, double beyond) {
  Sum<> tail, squares;
  double envelope = 0;
  for (std::size_t k = constants.size(); k > 0; --k) {
    const double index = static_cast<double>(k), root = std::sqrt(index);
    tail.add(constants[k - 1] / unit / (index * root));
    squares.add(tail.value() * tail.value());
    envelope = std::max(envelope, root * (tail.value() + beyond));
  }
  return {tail.value(), squares.value(), envelope};
}

void accumulate_backward(std::span<double> values, std::span<const double> factors) {
  double later = 0;
  for (std::size_t k = values.size(); k-- > 0;) later = values[k] += factors[k] * later;
}

}  // namespace steinbound::stein
