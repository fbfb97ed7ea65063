#include "bindings/arrays.hpp"
#include "sketch/feed.hpp"

namespace steinbound::bindings::for_sketch {
namespace {

using sketch::Sketch;

struct Drafts {
  std::vector<sketch::Draft> each;
  unsigned shift = 0;

  Drafts() = default;
  Drafts(const Drafts&) = delete;
};

void bind(py::module_& m) {
  m.attr("CAPACITY") = Sketch::kCapacity;
  py::class_<Sketch>(m, "State")
      .def(py::init<unsigned, std::size_t>(), py::arg() = 0, py::arg() = Sketch::kCapacity)
      .def("copy", [](const Sketch& self) { return self; })
      // Keeps the GIL, so that the numbers are in the list or in the sketch, but never in both.
      .def("drain",
           [](Sketch& self, py::list numbers) {
             const auto values = numbers.cast<std::vector<double>>();
             feed_whole(self, {Values::of(values)}, false);
             PyList_SetSlice(numbers.ptr(), 0, std::ssize(values), nullptr);
           })
      .def_property_readonly("count", &Sketch::count)
      .def_property_readonly("shift", &Sketch::shift)
      .def_property_readonly("size", &Sketch::size)
      .def_property_readonly("weighted", &Sketch::is_weighted)
      .def(
          "feed",
          [](Sketch& self, bool omit_nan, const py::array& values, const Companion& weights) {
            const Rows rows = rows_of(values, weights);
            unlocked([&] { feed_whole(self, rows, omit_nan); });
            return self.count();
          },
          py::arg(), py::arg(), py::arg() = py::none())
      .def("merge", &Sketch::merge, py::call_guard<py::gil_scoped_release>())
      .def("cells",
           [](const Sketch& self) {
             CellArrays cells = unlocked([&] { return self.cells(); });
             return std::tuple{array_of(std::move(cells.left)), array_of(std::move(cells.right)),
                               array_of(std::move(cells.mass)), array_of(std::move(cells.share))};
           })
      .def("heavy", [](const Sketch& self) { return array_of(self.heavy()); })
      .def("to_bytes",
           [](const Sketch& self) { return py::bytes(unlocked([&] { return self.to_bytes(); })); })
      .def_static("from_bytes", &Sketch::from_bytes);
  py::class_<Drafts>(m, "Drafts")
      .def(py::init([](std::size_t workers, unsigned shift) {
        auto drafts = std::make_unique<Drafts>();
        drafts->each.resize(workers);
        drafts->shift = shift;
        return drafts;
      }))
      .def(
          "feed",
          [](Drafts& self, bool omit_nan, const py::array& values, const Companion& weights) {
            const Rows rows = rows_of(values, weights);
            unlocked([&] { feed_drafts(self.each, rows, omit_nan, self.shift); });
          },
          py::arg(), py::arg(), py::arg() = py::none())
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
