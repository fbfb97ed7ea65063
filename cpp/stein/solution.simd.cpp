#include "stein/solution.hpp"

#include <limits>

#include "simd/batch.hpp"
#include "stein/mills.hpp"

namespace steinbound::stein {
namespace {

using simd::kLanes;

// Up to this many pieces, blending them all is faster than a search.
constexpr std::size_t kFewPieces = 12;

// The coefficients of the piece under each point of a block.
struct Coefficients {
  alignas(64) double slope[kBlock], level[kBlock], c[kBlock], outer[kBlock];

  Coefficients(const SolutionTable& pieces, const Padded& block) {
    pieces.size <= kFewPieces ? blend(pieces, block) : search(pieces, block);
  }

  void blend(const SolutionTable& pieces, const Padded& block) {
    for (std::size_t k = 0; k < block.padded; k += kLanes) {
      const Batch x = Batch::load_unaligned(block.x + k);
      Batch slopes(*pieces.slope), levels(*pieces.level), cs(*pieces.c), outers(*pieces.outer);
      for (std::size_t piece = 1; piece < pieces.size; ++piece) {
        const simd::Mask reached = x >= pieces.start[piece];
        slopes = xsimd::select(reached, Batch(pieces.slope[piece]), slopes);
        levels = xsimd::select(reached, Batch(pieces.level[piece]), levels);
        cs = xsimd::select(reached, Batch(pieces.c[piece]), cs);
        outers = xsimd::select(reached, Batch(pieces.outer[piece]), outers);
      }
      slopes.store_aligned(slope + k);
      levels.store_aligned(level + k);
      cs.store_aligned(c + k);
      outers.store_aligned(outer + k);
    }
  }

  // Every point takes each step of its binary search before any takes the next, so that no load
  // waits for another.
  void search(const SolutionTable& pieces, const Padded& block) {
    std::size_t found[kBlock] = {};
    for (std::size_t step = pieces.reach / 2; step; step /= 2) {
      for (std::size_t k = 0; k < block.padded; ++k) {
        found[k] += step * (block.x[k] >= pieces.start[found[k] + step]);
      }
    }
    for (std::size_t k = 0; k < block.padded; ++k) {
      const std::size_t piece = found[k] < pieces.size ? found[k] : pieces.size - 1;
      slope[k] = pieces.slope[piece];
      level[k] = pieces.level[piece];
      c[k] = pieces.c[piece];
      outer[k] = pieces.outer[piece];
    }
  }
};

// Calls use(k, x, f, f') for each batch of a block.
template <class Use>
XSIMD_INLINE void solve(const SolutionTable& pieces, const Padded& block, Use use) {
  Coefficients piece(pieces, block);
  // First c becomes c E. Two short loops overlap their iterations better than one long one.
  for (std::size_t k = 0; k < block.padded; k += kLanes) {
    block.fetch_ahead(k);
    const Batch t = xsimd::abs(Batch::load_unaligned(block.x + k));
    const Batch outer = Batch::load_aligned(piece.outer + k);
    const Batch within = xsimd::min(t, outer);
    const Batch exponent = (within - outer) * (0.5 * within + 0.5 * outer);
    (Batch::load_aligned(piece.c + k) * xsimd::exp(exponent)).store_aligned(piece.c + k);
    within.store_aligned(piece.outer + k);
  }
  for (std::size_t k = 0; k < block.padded; k += kLanes) {
    const Batch x = Batch::load_unaligned(block.x + k);
    const Batch level = Batch::load_aligned(piece.level + k);
    const Batch free = Batch::load_aligned(piece.c + k);
    const auto [ratio, decline] = mills(xsimd::abs(x));
    const Batch odd = xsimd::fnma(level, ratio, free);
    use(k, x, xsimd::select(x < 0.0, -odd, odd) - Batch::load_aligned(piece.slope + k),
        xsimd::fma(level, decline, free * Batch::load_aligned(piece.outer + k)));
  }
}

double mills_decline(double t) { return mills(Batch(t)).decline.get(0); }

void value(const SolutionTable& pieces, const Padded& block, double* out) {
  solve(pieces, block, [out](std::size_t k, Batch, Batch f, Batch) { f.store_unaligned(out + k); });
}

void derivative(const SolutionTable& pieces, const Padded& block, double* out) {
  solve(pieces, block,
        [out](std::size_t k, Batch, Batch, Batch slope) { slope.store_unaligned(out + k); });
}

WeightedSum residual(const SolutionTable& pieces, const Padded& block) {
  Batch sum(0.0), mass(0.0), least(0.0);
  solve(pieces, block, [&](std::size_t k, Batch x, Batch f, Batch slope) {
    const Batch p = Batch::load_unaligned(block.p + k);
    sum = xsimd::fma(p, xsimd::fnma(x, f, slope), sum);
    mass += p;
    least = xsimd::min(least, p);
  });
  return {xsimd::reduce_add(sum), xsimd::any(least < 0.0) ? std::numeric_limits<double>::quiet_NaN()
                                                          : xsimd::reduce_add(mass)};
}

}  // namespace

STEINBOUND_KERNELS(SolutionKernels, mills_decline, value, derivative, residual);

}  // namespace steinbound::stein
