#include "families/pieces.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/sum.hpp"
#include "families/sums.hpp"

namespace steinbound::families {
namespace {

// A finite point amid the mass.
double centre_of(const Values& values) {
  constexpr std::size_t kFew = 15;
  double few[kFew];
  for (std::size_t i = 0; i < kFew; ++i) values.slice(i * values.size / kFew, 1).copy_to(few + i);
  double* const end = std::remove_if(few, few + kFew, [](double x) { return !std::isfinite(x); });
  double* const middle = few + (end - few) / 2;
  std::nth_element(few, middle, end);
  return end == few ? 0 : *middle;
}

Inexact operator+(Inexact a, Inexact b) { return {a.value + b.value, a.error + b.error}; }

}  // namespace

std::size_t LinearPieces::place_of(double centre) const {
  return std::ranges::lower_bound(knots_, centre) - knots_.begin();
}

std::vector<Inexact> LinearPieces::areas(const Rows& sample, double centre,
                                         std::size_t workers) const {
  const std::size_t middle = place_of(centre);
  std::vector<double> edges(knots_.size() + 1, centre);
  std::copy_n(knots_.begin(), middle, edges.begin());
  std::copy(knots_.begin() + middle, knots_.end(), edges.begin() + middle + 1);

  std::vector<Bin> bins = fill_bins(sample, edges, middle, 1, workers);
  double total = 0, size = 0;
  for (const Bin& bin : bins) total += bin.mass, size += std::abs(bin.moment);
  if (std::isnan(size)) throw Refusal();
  // Where a moment has overflowed, or may have underflowed, weights that sum to 1 keep it in range.
  double factor = 1;
  if (!std::isfinite(size) || (size < 0x1p-900 && total < 1)) {
    factor = std::ldexp(0.5, -std::ilogb(total));
    bins = fill_bins(sample, edges, middle, factor, workers);
  }

  const double share = 1 / (total * factor);
  const std::size_t plain_terms = std::min(sample.size(), 512 + 64 * bins.size());
  const double error = static_cast<double>(plain_terms + 2 * bins.size() + 64) * kRoundoff;
  std::vector<Inexact> areas(bins.size());
  const auto fill = [&](std::size_t i, double outside, double width) {
    const double area = bins[i].moment * share + outside * share * width;
    areas[i] = {area, error * std::abs(area)};
    return outside + bins[i].mass;
  };
  double left = fill(0, 0, 0), right = fill(edges.size(), 0, 0);
  for (std::size_t i = 1; i <= middle; ++i) left = fill(i, left, edges[i - 1] - edges[i]);
  for (std::size_t i = edges.size() - 1; i > middle; --i) {
    right = fill(i, right, edges[i] - edges[i - 1]);
  }
  return areas;
}

// From a tree of partial sums. Differences of prefix sums would lose a small range after a huge
// term. A piece that reaches to inf, as a hinge does, needs no difference.
std::vector<Inexact> LinearPieces::totals(std::vector<Inexact> u, std::span<const Inexact> v,
                                          std::size_t middle) const {
  const std::size_t size = u.size();
  if (v.size() != size) throw std::invalid_argument("expected an area for each bin");
  // The line is up to twice as long as the largest float, so areas that large are summed in
  // quarters.
  const double scale = std::max(-knots_.front(), knots_.back()) > 0x1p1020 ? 0.25 : 1;
  std::vector<Inexact> tree(2 * size), totals(members_);
  std::vector<Inexact>& from = u;
  Inexact sum;
  for (std::size_t i = size; i-- > 0;) {
    tree[size + i] = {u[i].value * scale - v[i].value * scale, (u[i].error + v[i].error) * scale};
    from[i] = sum = sum + tree[size + i];
  }
  for (std::size_t node = size; node-- > 1;) tree[node] = tree[2 * node] + tree[2 * node + 1];
  for (const LinearPiece& piece : pieces_) {
    std::size_t a = piece.first, b = piece.last;
    a += a > middle, b += b > middle;
    sum = b == size ? from[a] : Inexact{};
    for (a += size, b = b == size ? 0 : b + size; a < b; a /= 2, b /= 2) {
      if (a % 2) sum = sum + tree[a++];
      if (b % 2) sum = sum + tree[--b];
    }
    Inexact& total = totals[piece.member];
    total = total + Inexact{piece.slope * sum.value, std::abs(piece.slope) * sum.error};
  }
  for (Inexact& total : totals) total = {total.value * (1 / scale), total.error * (1 / scale)};
  return totals;
}

std::vector<Inexact> LinearPieces::between(const Rows& u, const Rows& v,
                                           std::size_t workers) const {
  const double centre = centre_of(v.x);
  return against(u, centre, areas(v, centre, workers), workers);
}

std::vector<Inexact> LinearPieces::against(const Rows& u, double centre,
                                           std::span<const Inexact> law,
                                           std::size_t workers) const {
  return totals(areas(u, centre, workers), law, place_of(centre));
}

}  // namespace steinbound::families
