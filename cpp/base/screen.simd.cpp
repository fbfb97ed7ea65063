// Plain loops, which the compiler vectorises for each instruction set.
#include "base/screen.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "base/refusal.hpp"
#include "simd/batch.hpp"

namespace steinbound {
namespace {

constexpr std::size_t kBlock = 512;

// What is found in a row. Each overrides those before it. They are as wide as the values, so that
// no loop has to narrow its lanes.
using Findings = std::uint64_t;
constexpr Findings kOutside = 1, kWeightless = 2, kMissing = 4, kDropped = 8;

// Adds what one column shows in `size` rows from `first` on, and says whether there is anything.
bool inspect(const Column& column, std::size_t first, std::size_t size,
             Findings* __restrict found) {
  double buffer[kBlock];
  const auto [least, most, whole, omit, weight] = column.rule;
  const Findings missing = omit ? kDropped : kMissing, zero = weight ? kWeightless : 0;
  const Findings nan = column.values.may_be_missing() ? missing : kOutside;
  Findings any = 0;
  const auto each = [&](const Values& values, auto judge) {
    if (!values.size) return;
    const double* __restrict const x = values.slice(first, size).read(buffer).data();
    for (std::size_t i = 0; i < size; ++i) {
      const Findings finding = judge(x[i]);
      found[i] |= finding;
      any |= finding;
    }
  };
  each(column.values, [least = least, most = most, nan, zero](double x) {
    return Findings(((x < least) | (x > most)) ? kOutside : 0) | (x != x ? nan : 0) |
           (x == 0 ? zero : 0);
  });
  if (whole) each(column.values, [](double x) { return x > std::floor(x) ? kOutside : 0; });
  each(column.null, [=](double x) { return x != 0 ? missing : 0; });
  each(column.masked, [](double x) { return x != 0 ? kDropped : 0; });
  return any;
}

[[noreturn]] void refuse(std::span<const Column> columns, std::size_t row, Findings fault) {
  for (std::size_t j = 0;; ++j) {
    Findings found = 0;
    inspect(columns[j], row, 1, &found);
    if (!(found & fault)) continue;
    double x;
    columns[j].values.slice(row, 1).copy_to(&x);
    throw Refusal(row, j,
                  fault == kMissing ? Reason::missing
                  : x != x          ? Reason::inexact
                                    : Reason::outside);
  }
}

bool screen(std::span<const Column> columns, std::span<bool> kept) {
  bool drops = false;
  Findings found[kBlock];
  for (std::size_t first = 0; first < kept.size(); first += kBlock) {
    const std::size_t size = std::min(kBlock, kept.size() - first);
    std::fill_n(found, size, 0);
    bool any = false;
    for (const Column& column : columns) any |= inspect(column, first, size, found);
    if (any && !drops) std::fill_n(kept.data(), first, true);
    if (!(drops |= any)) continue;
    const auto is_fault = [](Findings f) { return (f == kOutside) | (f / kMissing == 1); };
    Findings faults = 0;
    for (std::size_t i = 0; i < size; ++i) {
      kept[first + i] = !found[i];
      faults |= is_fault(found[i]);
    }
    if (!faults) continue;
    const Findings* const fault = std::find_if(found, found + size, is_fault);
    refuse(columns, first + (fault - found), *fault & kMissing ? kMissing : kOutside);
  }
  return drops;
}

// Gaps fall at random, so a run that has any is copied without a branch.
std::size_t select(std::span<const std::uint64_t> words, const bool* kept, std::uint64_t* out) {
  constexpr std::size_t kRun = 64;
  std::size_t count = 0;
  for (std::size_t first = 0; first < words.size(); first += kRun) {
    const std::size_t end = std::min(first + kRun, words.size());
    if (end - first == kRun && !std::memchr(kept + first, 0, kRun)) {
      std::memcpy(out + count, &words[first], kRun * sizeof *out);
      count += kRun;
      continue;
    }
#pragma GCC unroll 8
    for (std::size_t i = first; i < end; ++i) {
      out[count] = words[i];
      count += kept[i];
    }
  }
  return count;
}

}  // namespace

STEINBOUND_KERNELS(ScreenKernels, screen, select);

}  // namespace steinbound
