#include "compare/number_column.hpp"

#include <cmath>
#include <utility>

#include "base/bytes.hpp"

namespace steinbound::compare {
namespace {

using sketch::Sketch;

constexpr std::size_t kBlock = 2048;
// A draft is twice as fast, once the cells' size is roughly known and its scratch memory is repaid.
constexpr std::size_t kToFindTheShift = 1 << 13;
constexpr std::size_t kWorthADraft = 4;  // in capacities

}  // namespace

void NumberColumn::Filler::add(const Values& values) {
  const auto survey = simd::kernels<sketch::SketchKernels>().survey;
  for_each_block<kBlock>({values}, [&](std::size_t, const Block& block) {
    if (survey(block) > 0) return add_finite(block);
    double kept[kBlock];
    std::size_t size = 0, infinite = 0;
    for (const double x : block.x) {
      kept[size] = x;
      size += std::isfinite(x);
    }
    for (const double x : block.x) infinite += std::abs(x) == INFINITY;
    for (std::size_t i = 0; infinite > 0 && i < block.size(); ++i) {
      if (std::isinf(block.x[i])) ++column_.infinities_[block.x[i] > 0];
    }
    if (size > 0) add_finite({{kept, size}, {}});
  });
}

void NumberColumn::Filler::add_finite(const Block& block) {
  Sketch& sketch = column_.finite_;
  if (!draft_ && upcoming_ >= kWorthADraft * sketch.capacity() && sketch.shift() > 0 &&
      sketch.count() >= kToFindTheShift) {
    draft_.emplace(0, Sketch::kLeastCapacity).sketch() = std::move(sketch);
  }
  draft_ ? draft_->add(block, 1) : sketch.add(block, 1);
  upcoming_ -= block.size();
}

void NumberColumn::Filler::finish() {
  if (draft_) column_.finite_ = std::move(draft_->finish());
  draft_.reset();
}

void PackedColumn::merge(const Sketch& other) {
  Sketch both = finite_.opened();
  both.merge(other);
  finite_ = sketch::PackedSketch(std::move(both));
}

void PackedColumn::merge(const PackedColumn& other) {
  merge(other.finite_.opened());
  for (std::size_t end : {0, 1}) infinities_[end] += other.infinities_[end];
}

std::string PackedColumn::to_bytes() const {
  ByteWriter out;
  for (const std::uint64_t count : infinities_) out.integer(count);
  return out.bytes() + finite_.to_bytes();
}

PackedColumn PackedColumn::from_bytes(std::string_view bytes) {
  PackedColumn column;
  ByteReader in(bytes);
  for (std::uint64_t& count : column.infinities_) {
    count = in.integer("count of infinities", Sketch::kMostValues);
  }
  column.finite_ = sketch::PackedSketch::from_bytes(bytes.substr(sizeof infinities_));
  return column;
}

}  // namespace steinbound::compare
