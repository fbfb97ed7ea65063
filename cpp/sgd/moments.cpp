#include "sgd/moments.hpp"

#include <algorithm>
#include <cmath>

namespace steinbound::sgd {

// The scatter of a union is the two scatters, and that of the two means about the new one.
void StepMoments::merge(const StepMoments& other) {
  if (other.count == 0) return;
  const std::size_t d = mean.size();
  const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  const double weight = static_cast<double>(count) * share;
  for (std::size_t i = 0; i < d; ++i) {
    const double shift = weight * (other.mean[i] - mean[i]);
    for (std::size_t j = 0; j < d; ++j) {
      scatter[i * d + j] += other.scatter[i * d + j] + shift * (other.mean[j] - mean[j]);
      gradients[i * d + j] += other.gradients[i * d + j];
    }
  }
  for (std::size_t i = 0; i < d; ++i) {
    mean[i] += share * (other.mean[i] - mean[i]);
    cubes[i] += other.cubes[i];
  }
  count += other.count;
  time += other.time;
  fourths += other.fourths;
  moves += other.moves;
  pushes += other.pushes;
}

bool StepMoments::is_finite() const {
  const auto finite = [](double x) { return std::isfinite(x); };
  return finite(time + fourths + moves + pushes) && std::ranges::all_of(scatter, finite) &&
         std::ranges::all_of(gradients, finite) && std::ranges::all_of(cubes, finite);
}

void StepMoments::write(ByteWriter& out) const {
  out.integer(count);
  out.real(time);
  for (const auto* field : {&mean, &scatter, &gradients, &cubes}) out.reals(*field);
  for (double sum : {fourths, moves, pushes}) out.real(sum);
}

StepMoments StepMoments::read(ByteReader& in, std::size_t d, int version) {
  StepMoments moments(d);
  moments.count = in.integer("count", std::uint64_t{1} << 53);
  moments.time = in.finite("sum of steps");
  ByteReader::require(moments.time >= 0, "its sum of steps is negative");
  for (auto* field : {&moments.mean, &moments.scatter, &moments.gradients, &moments.cubes}) {
    if (version == 1 && field == &moments.cubes) return moments;
    const std::size_t size = field->size();
    *field = in.finites("moments", size);
    ByteReader::require(field->size() == size, "its moments do not match its dimension");
  }
  for (double* sum : {&moments.fourths, &moments.moves, &moments.pushes}) {
    *sum = in.finite("sum of squares");
    ByteReader::require(*sum >= 0, "a sum of squares is negative");
  }
  return moments;
}

}  // namespace steinbound::sgd
