#include "bindings/arrays.hpp"
#include "sketch/feed.hpp"

namespace steinbound::bindings::for_sketch {
namespace {

using sketch::Sketch;
using Weights = std::optional<py::array>;

struct Drafts {
  std::vector<sketch::Draft> each;

  Drafts() = default;
  Drafts(const Drafts&) = delete;
};

sketch::Chunk chunk_of(const py::array& values, const Weights& weights, bool omit_nan) {
  sketch::Chunk chunk{values_of(values), std::nullopt, omit_nan};
  if (weights) chunk.weights = values_of(*weights);
  if (weights && chunk.weights->size != chunk.values.size) {
    throw py::value_error("expected a weight for each value");
  }
  return chunk;
}

void bind(py::module_& m) {
  m.attr("CAPACITY") = Sketch::kCapacity;
  py::class_<Sketch>(m, "State")
      .def(py::init<unsigned>())
      .def_property_readonly("count", &Sketch::count)
      .def_property_readonly("shift", &Sketch::shift)
      .def_property_readonly("size", &Sketch::size)
      .def_property_readonly("weighted", &Sketch::is_weighted)
      .def("feed",
           [](Sketch& self, const py::array& values, const Weights& weights, bool omit_nan) {
             const sketch::Chunk chunk = chunk_of(values, weights, omit_nan);
             return unlocked([&] { return feed_whole(self, chunk); });
           })
      .def("merge", &Sketch::merge, py::call_guard<py::gil_scoped_release>())
      .def("cells",
           [](const Sketch& self) {
             sketch::CellArrays cells = unlocked([&] { return self.cells(); });
             return std::tuple{array_of(std::move(cells.left)), array_of(std::move(cells.right)),
                               array_of(std::move(cells.mass)), array_of(std::move(cells.share))};
           })
      .def("to_bytes",
           [](const Sketch& self) { return py::bytes(unlocked([&] { return self.to_bytes(); })); })
      .def_static("from_bytes", &Sketch::from_bytes);
  py::class_<Drafts>(m, "Drafts")
      .def(py::init([](unsigned shift, std::size_t workers) {
        auto drafts = std::make_unique<Drafts>();
        while (drafts->each.size() < workers) drafts->each.emplace_back(shift);
        return drafts;
      }))
      .def("feed",
           [](Drafts& self, const py::array& values, const Weights& weights, bool omit_nan) {
             const sketch::Chunk chunk = chunk_of(values, weights, omit_nan);
             return unlocked([&] { return feed_drafts(self.each, chunk); });
           })
      .def(
          "finish",
          [](Drafts& self) {
            std::vector<sketch::Draft> each = std::move(self.each);
            Sketch total = std::move(each.at(0).finish());
            for (std::size_t i = 1; i < each.size(); ++i) total.merge(each[i].finish());
            return total;
          },
          py::call_guard<py::gil_scoped_release>());
}

const Area area{"sketch", bind};

}  // namespace
}  // namespace steinbound::bindings::for_sketch
