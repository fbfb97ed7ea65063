#include "compare/both_distances.hpp"

#include <cmath>

#include "distance/exact/between_samples.hpp"
#include "distance/exact/refine.hpp"

namespace steinbound::compare {
namespace {

using namespace exact;

// A cell is opened if either meter needs its points, and then both see them.
class AreaAndGap final : public Meter {
 public:
  bool accepts_infinities() const override { return false; }

  void begin(double unit) override {
    area_->begin(unit);
    gap_->begin(unit);
  }

  void settle(const CellLevels& cells, std::span<Standing> standings) override {
    std::vector<Standing> for_gap(standings.begin(), standings.end());
    gap_->settle(cells, for_gap);
    // Where F might rise without limit, the sign of F - G cannot be settled.
    std::vector<double> rises(cells.rises.begin(), cells.rises.end());
    for (std::size_t i = 0; i < for_gap.size(); ++i) {
      if (for_gap[i] == kOpen) rises[i] = INFINITY;
    }
    area_->settle({cells.edges, cells.heights, rises}, standings);
  }

  void take_moment(double moment) override { area_->take_moment(moment); }

  void take(const Steps& steps) override {
    area_->take(steps);
    gap_->take(steps);
  }

  std::vector<double> finish() override { return {area_->finish()[0], gap_->finish()[0]}; }
  std::unique_ptr<Meter> fork() const override { return nullptr; }
  void join(double) override {}

 private:
  std::unique_ptr<Meter> area_ = area_between_samples(nullptr), gap_ = gap_between_samples();
};

}  // namespace

std::optional<BothDistances> both_distances(const Values& u, const Values& v, std::size_t workers) {
  AreaAndGap meter;
  if (!refine({Side{{u, {}}}, Side{{v, {}}}}, {{true, true}, workers}, meter)) return std::nullopt;
  const std::vector<double> found = meter.finish();
  return BothDistances{found[0], found[1]};
}

}  // namespace steinbound::compare
