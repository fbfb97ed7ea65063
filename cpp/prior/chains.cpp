#include "prior/chains.hpp"

#include <algorithm>
#include <cmath>

#include "prior/kernels.hpp"

namespace steinbound::prior {
namespace {

constexpr std::size_t kMostLags = 64;
// A correlation above this after the first few lags will outlast them all.
constexpr double kSticky = 0.8;
constexpr std::size_t kBlock = 4;

}  // namespace

ChainSummary Chains::summarise(std::span<const double> draws, std::size_t chains) {
  const DrawKernels& kernels = simd::kernels<DrawKernels>();
  const std::size_t chain_length = draws.size() / chains;
  length_ = chain_length / 2;
  stride_ = length_ + std::min(length_, kMostLags) + kLagsAtOnce;
  halves_.resize(2 * chains * stride_ + kMostLags + kOverread);
  means_.resize(2 * chains);

  const double size = static_cast<double>(draws.size());
  const double mean = kernels.centre(draws, halves_.data());
  const double squares = kernels.dot({halves_.data(), draws.size()}, halves_.data());
  if (squares == 0) return {mean, 0.0, size};

  for (std::size_t half = 0; half < means_.size(); ++half) {
    const std::size_t first = half / 2 * chain_length + half % 2 * (chain_length - length_);
    double* out = halves_.data() + half * stride_;
    means_[half] = kernels.centre(draws.subspan(first, length_), out);
    std::fill(out + length_, out + stride_, 0.0);
  }
  std::fill(halves_.begin() + std::ptrdiff_t(means_.size() * stride_), halves_.end(), 0.0);

  const double used = static_cast<double>(means_.size() * length_);
  Sweep sweep = sum_autocorrelations();
  const double variance = sweep.variance;
  double block = 1;
  for (; !sweep.ended; block *= kBlock) {
    average_in_fours();
    sweep = sum_autocorrelations();
  }
  const double time = variance > 0 ? block * sweep.time * sweep.variance / variance : 1.0;
  return {mean, std::sqrt(squares / (size - 1)), used / std::max(time, 1 / std::log10(used))};
}

Chains::Sweep Chains::sum_autocorrelations() const {
  const DrawKernels& kernels = simd::kernels<DrawKernels>();
  const std::span<const double> all(halves_.data(), means_.size() * stride_);
  const double count = static_cast<double>(means_.size()), length = static_cast<double>(length_);
  double products[kLagsAtOnce];
  kernels.lagged_products(all, 0, products);

  double total = 0, between = 0;
  for (double mean : means_) total += mean;
  for (double mean : means_) between += (mean - total / count) * (mean - total / count);
  const double within = products[0] / (count * (length - 1));
  const double variance = products[0] / (count * length) + between / (count - 1);
  const auto correlation = [&](std::size_t lag) {
    return lag ? 1 - (within - products[lag % kLagsAtOnce] / (count * length)) / variance : 1.0;
  };

  double time = -1, last_pair = 2;
  for (std::size_t lag = 0; variance > 0; lag += 2) {
    const bool hopeless = lag == kLagsAtOnce && length_ > kMostLags && last_pair > 2 * kSticky;
    if (lag == kMostLags || hopeless) return {variance, time, false};
    if (lag && lag % kLagsAtOnce == 0) kernels.lagged_products(all, lag, products);
    const double pair = correlation(lag) + correlation(lag + 1);
    if (pair <= 0 || (lag && lag + 4 >= length_)) {
      return {variance, time + std::max(correlation(lag), 0.0), true};
    }
    last_pair = std::min(last_pair, pair);
    time += 2 * last_pair;
    if (lag + 3 >= length_) break;
  }
  return {variance, time, true};
}

void Chains::average_in_fours() {
  const std::size_t blocks = length_ / kBlock;
  for (std::size_t half = 0; half < means_.size(); ++half) {
    double* values = halves_.data() + half * stride_;
    for (std::size_t i = 0; i < blocks; ++i) {
      const double* block = values + kBlock * i;
      values[i] = ((block[0] + block[1]) + (block[2] + block[3])) / kBlock;
    }
    std::fill(values + blocks, values + length_, 0.0);
    means_[half] += simd::kernels<DrawKernels>().centre({values, blocks}, values);
  }
  length_ = blocks;
}

}  // namespace steinbound::prior
