// Bindings for recording and replaying launches.
#include "graph/selection.h"
#include "launch/recording.h"
#include "python/bindings.h"

namespace grilly {
namespace {

// A selection that outlives the recorded call needs its length, and so is refused.
template <auto change>
void after_selections(Recording& recording) {
    resolve_selections(nullptr);
    (recording.*change)();
}

}  // namespace

void bind_recordings(py::module_& module) {
    py::class_<Recording>(module, "Recording")
        .def(py::init<Context&>())
        .def("resume", after_selections<&Recording::resume>, Locked())
        .def("pause", after_selections<&Recording::pause>, Locked())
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
