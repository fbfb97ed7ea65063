#include "bindings/arrays.hpp"
#include "sgd/run.hpp"

namespace steinbound::bindings::for_sgd {
namespace {

using sgd::Descent;
using sgd::StepMoments;

// The rows of a 2-D array.
std::vector<Values> rows_of(const py::array& array) {
  std::vector<Values> rows(array.shape(0), values_of(array));
  for (py::ssize_t row = 0; Values& values : rows) values.data += row++ * array.strides(0);
  return rows;
}

void bind(py::module_& m) {
  m.attr("MOST_COORDINATES") = sgd::kMostCoordinates;
  py::class_<Descent>(m, "Descent")
      .def(py::init<std::optional<std::uint64_t>>())
      .def("updated",
           [](const Descent& self, const py::array& iterates, const py::array& gradients,
              const py::array& sizes, std::size_t workers) {
             const sgd::Trajectory steps{rows_of(iterates), rows_of(gradients), values_of(sizes)};
             py::gil_scoped_release released;
             return self.updated(steps, workers);
           })
      .def_property_readonly("n", &Descent::n)
      .def_property_readonly("dimension",
                             [](const Descent& self) { return self.last_iterate().size(); })
      .def("last",
           [](const Descent& self) {
             return std::pair(array_of(self.last_iterate()), self.last_size());
           })
      .def("moments",
           [](const Descent& self) {
             const StepMoments all = self.moments();
             return py::make_tuple(all.count, all.time, array_of(all.mean), array_of(all.scatter),
                                   array_of(all.gradients), all.moves, all.pushes);
           })
      .def("epochs",
           [](const Descent& self) {
             py::list epochs;
             for (const auto& epoch : self.epochs()) {
               const StepMoments& part = epoch->moments;
               if (!part.count) continue;
               epochs.append(
                   py::make_tuple(part.count, part.time, part.mean, part.cubes, part.fourths));
             }
             return epochs;
           })
      .def("measure", &Descent::measure)
      .def("to_bytes", [](const Descent& self) { return py::bytes(self.to_bytes()); })
      .def_static("from_bytes", &Descent::from_bytes);
}

const Area area{"sgd", bind};

}  // namespace
}  // namespace steinbound::bindings::for_sgd
