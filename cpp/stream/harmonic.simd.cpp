#include "stream/harmonic.hpp"

#include "simd/batch.hpp"

namespace steinbound::stream {
namespace {

void reciprocals(double scale, double first, std::span<double> out) {
  std::size_t i = 0;
  for (simd::Batch k = simd::lane_numbers() + first; i + simd::kLanes <= out.size();
       i += simd::kLanes) {
    (scale / k).store_unaligned(&out[i]);
    k += static_cast<double>(simd::kLanes);
  }
  for (; i < out.size(); ++i) out[i] = scale / (first + static_cast<double>(i));
}

}  // namespace

STEINBOUND_KERNELS(HarmonicKernels, reciprocals);

}  // namespace steinbound::stream
