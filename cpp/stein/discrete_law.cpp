#include "stein/discrete_law.hpp"

#include <cmath>
#include <limits>

namespace steinbound::stein {
namespace {

// Σ p (x - centre) over a block.
double moment(const BlockSummary& block, Centre centre) {
  return block.first + block.mass * centre.from(block.origin);
}

// Σ p |x - centre| over a block, too large by a factor of 3 at most.
double absolute_moment(const BlockSummary& block, Centre centre) {
  return block.absolute + block.mass * std::abs(centre.from(block.origin));
}

// The block in which the lighter end changes sides. `excess` is the absolute moment to the left of
// the block, less that to its right.
void from_both_ends(const Padded& block, Centre centre, Sum<> left, Sum<> right, double excess,
                    double* out) {
  const auto term = [&](std::size_t k) { return centre.from(block.x[k]) * block.p[k]; };
  const auto put = [&](std::size_t k, double sum) {
    out[k] = block.p[k] > 0 ? sum / block.p[k] : std::numeric_limits<double>::quiet_NaN();
  };
  for (std::size_t low = 0, high = block.size; low < high;) {
    // The sum from the left leaves out a point's own term, and the sum from the right includes it.
    if (excess <= std::abs(term(high - 1))) {
      put(low, left.value());
      left.add(term(low));
      excess += std::abs(term(low++));
    } else {
      right.add(term(--high));
      put(high, -right.value());
      excess -= std::abs(term(high));
    }
  }
}

}  // namespace

DiscreteLaw::DiscreteLaw(const Rows& points, std::size_t workers)
    : points_(points), workers_(workers), blocks_(parts_of(points.size(), kBlock)) {
  const auto summarise = simd::kernels<DiscreteKernels>().summarise;
  for_each_padded(points_, workers_, [&](std::size_t index, const Padded& block) {
    blocks_[index] = summarise(block);
  });
  Sum<> mass;
  for (const BlockSummary& block : blocks_) mass.add(block.mass);
  mass_ = mass.value();
  // Each round corrects the last. After two, `high` is the double nearest the mean.
  for (int round = 0; round < 3; ++round) {
    mean_ = {mean_.high + mean_.low, 0};
    Sum<> rest;
    for (const BlockSummary& block : blocks_) rest.add(moment(block, mean_));
    mean_.low = rest.value() / mass_;
  }
  Sum<> squares;
  for (const BlockSummary& block : blocks_) {
    const double shift = mean_.from(block.origin);
    squares.add(block.second + shift * (2 * block.first + block.mass * shift));
  }
  variance_ = squares.value() / mass_;
}

bool DiscreteLaw::is_within_range() const {
  // Far enough from both ends for a product of three such numbers to be finite and normal.
  constexpr double kLarge = 1e100, kSmall = 1e-20;
  const double spread = std::sqrt(variance_);
  if (!(mass_ > 0 && mass_ < kLarge && spread < kLarge)) return false;
  if (mass_ * spread > kSmall) return true;
  // A spread of 0 may be an underflow.
  bool constant = mass_ > kSmall && spread == 0;
  for_each_block<kBlock>(constant ? Rows{points_.x} : Rows{}, [&](std::size_t, const Block& block) {
    constant &= std::ranges::count(block.x, mean_.high) == std::ssize(block.x);
  });
  return constant;
}

void DiscreteLaw::kernel(std::span<double> out) const {
  // Summed from the lighter end: the two sums are equal, but the heavier one cancels.
  std::size_t low = 0, high = blocks_.size() - 1;
  double excess = 0;
  while (low < high) {
    const double left = absolute_moment(blocks_[low], mean_);
    const double right = absolute_moment(blocks_[high], mean_);
    if (excess + left <= right) {
      excess += left;
      ++low;
    } else {
      excess -= right;
      --high;
    }
  }
  accumulate(mean_, static_cast<std::ptrdiff_t>(low), excess, out);
}

void DiscreteLaw::inverse_operator(std::span<double> out) const { accumulate({}, -1, 0, out); }

void DiscreteLaw::accumulate(Centre centre, std::ptrdiff_t pivot, double left_excess,
                             std::span<double> out) const {
  std::vector<double> carries(blocks_.size());
  Sum<> left, right;
  const auto pass = [&](std::size_t index, Sum<>& sum) {
    carries[index] = sum.value();
    sum.add(moment(blocks_[index], centre));
  };
  for (std::ptrdiff_t index = 0; index < pivot; ++index) pass(index, left);
  for (std::ptrdiff_t index = std::ssize(blocks_) - 1; index > pivot; --index) pass(index, right);

  const DiscreteKernels& kernels = simd::kernels<DiscreteKernels>();
  for_each_padded(points_, workers_, [&](std::size_t index, const Padded& block) {
    double* const to = out.data() + index * kBlock;
    const std::ptrdiff_t side = static_cast<std::ptrdiff_t>(index) - pivot;
    if (side == 0) return from_both_ends(block, centre, left, right, left_excess, to);
    const auto scan = side < 0 ? kernels.from_left : kernels.from_right;
    write_block(block, to, [&](double* padded) { scan(block, centre, carries[index], padded); });
  });
}

bool apply_operator(const Rows& points, std::span<double> out) {
  const std::size_t last = points.x.size - 1;
  const Rows ahead = points.slice(1, last);
  Padder pad(ahead);
  BlockBuffer<kBlock> buffer;
  const auto difference = simd::kernels<DiscreteKernels>().difference;
  bool sound = true;
  for_each_padded(points.slice(0, last), 1, [&](std::size_t index, const Padded& block) {
    const std::size_t first = index * kBlock;
    const Padded next = pad(first, buffer.read(ahead.slice(first, block.size)));
    write_block(block, out.data() + first,
                [&](double* to) { sound &= difference(block, next, to); });
  });
  const Block end = buffer.read(points.slice(last, 1));
  const double weight = points.paired() ? end.companion[0] : 1;
  out[last] = -end.x[0];
  return sound && std::isfinite(end.x[0]) && weight > 0 && std::isfinite(weight);
}

}  // namespace steinbound::stein
