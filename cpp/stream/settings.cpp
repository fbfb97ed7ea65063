#include "stream/settings.hpp"

#include <cmath>
#include <stdexcept>

namespace steinbound::stream {
namespace {

bool takes(const Path& path, const Settings& settings) {
  const double mean = settings.mean.value_or(1), std = settings.std.value_or(1);
  return path.kind == settings.kind && path.estimates_mean == !settings.mean &&
         (path.scaling == Scaling::by_std) == settings.std.has_value() && std::isfinite(mean) &&
         (mean > 0 || path.scaling != Scaling::by_mean) && std::isfinite(std) && std > 0 &&
         settings.weight_exponent >= 0 && settings.weight_exponent < 1 &&
         settings.burn_in <= kMostValues;
}

}  // namespace

PathId::PathId(const Settings& settings) {
  const std::span<const Path> paths = simd::kernels<PathKernels>().paths;
  while (index_ < paths.size() && !takes(paths[index_], settings)) ++index_;
  if (index_ == paths.size())
    throw std::invalid_argument("no kind of monitor takes these settings");
}

double scale_for(double size) {
  return std::ldexp(1.0, -std::clamp(std::ilogb(size), -1000, 1000));
}

Parameters parameters_of(const Path& path, const Settings& settings) {
  Parameters parameters{.shift = settings.mean.value_or(0),
                        .weight_exponent = settings.weight_exponent,
                        .burn_in = settings.burn_in};
  if (path.scaling == Scaling::by_std || path.scaling == Scaling::by_mean) {
    const double size = path.scaling == Scaling::by_std ? *settings.std : *settings.mean;
    parameters.scale = scale_for(size);
    parameters.factor = 1 / (size * parameters.scale);
  }
  return parameters;
}

}  // namespace steinbound::stream
