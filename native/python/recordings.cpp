// Bindings for recording and replaying launches.
#include "launch/recording.h"
#include "python/bindings.h"

namespace grilly {

void bind_recordings(py::module_& module) {
    py::class_<Recording>(module, "Recording")
        .def(py::init<Context&>())
        .def("resume", &Recording::resume, Locked())
        .def("pause", &Recording::pause, Locked())
        .def("finish", &Recording::finish, Locked())
        .def("replay", &Recording::replay, Locked())
        .def("lost_an_input", &Recording::lost_an_input)
        .def("made", [](const Recording& self,
                        py::handle array) { return self.made(*expect_array(array).view.storage); })
        .def("touches", [](const Recording& self, py::handle array, bool by_writing) {
            return self.touches(*expect_array(array).view.storage, by_writing);
        });
}

}  // namespace grilly
