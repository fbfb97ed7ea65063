// What a user chose, and the path and parameters that follow from it.
#pragma once

#include <optional>
#include <string>

#include "stream/path.hpp"

namespace steinbound::stream {

// The most values in a stream: float64 counts exactly up to here.
inline constexpr std::uint64_t kMostValues = std::uint64_t{1} << 53;

struct Settings {
  std::string kind = "iid";
  std::optional<double> mean;
  std::optional<double> std;
  std::uint64_t burn_in = 0;
  double weight_exponent = 0;
};

// A path by its place in the list, so that it follows the instruction set in use.
class PathId {
 public:
  // Throws std::invalid_argument unless some path takes these settings.
  explicit PathId(const Settings& settings);
  const Path& operator*() const { return simd::kernels<PathKernels>().paths[index_]; }
  const Path* operator->() const { return &**this; }

 private:
  std::size_t index_ = 0;
};

// The power of two that brings `size` near 1.
double scale_for(double size);

// All the parameters that do not depend on the data.
Parameters parameters_of(const Path& path, const Settings& settings);

}  // namespace steinbound::stream
