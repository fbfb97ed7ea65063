// Every path. To add one, write its file in paths/ and list it here.
#include "stream/paths/area.hpp"
#include "stream/paths/iid.hpp"
#include "stream/paths/iterate.hpp"
#include "stream/paths/martingale.hpp"
#include "stream/paths/maximum.hpp"
#include "stream/paths/occupation.hpp"
#include "stream/paths/product.hpp"
#include "stream/paths/stationary.hpp"

namespace steinbound::stream {
namespace {

constexpr Path kPaths[] = {
    describe<Iid<false, false>>(), describe<Iid<false, true>>(),  describe<Iid<true, false>>(),
    describe<Iid<true, true>>(),   describe<Stationary<false>>(), describe<Stationary<true>>(),
    describe<Martingale>(),        describe<Maximum>(),           describe<Occupation>(),
    describe<AreaPath>(),          describe<Product>(),           describe<Iterate>(),
};

}  // namespace

STEINBOUND_KERNELS(PathKernels, kPaths, deinterleave);

}  // namespace steinbound::stream
