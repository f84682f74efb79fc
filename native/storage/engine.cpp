#include "storage/engine.h"

namespace grilly {

Engine::Engine() {
    lock->main_thread =
        py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
}

void Engine::count_upload(size_t size_bytes) {
    ++counters.uploads;
    counters.uploaded_bytes += size_bytes;
    if (transfer_watcher) {
        transfer_watcher(true, size_bytes);
    }
}

void Engine::count_download(size_t size_bytes) {
    ++counters.downloads;
    counters.downloaded_bytes += size_bytes;
    if (transfer_watcher) {
        transfer_watcher(false, size_bytes);
    }
}

void Engine::check_not_forked() const {
    if (inherited_vulkan) {
        throw std::runtime_error(
            "the GPU cannot be used in a forked child of a process that has used it; use the "
            "'spawn' start method: multiprocessing.get_context('spawn')");
    }
}

void Engine::after_fork_in_child() {
    inherited_vulkan = vulkan_started;
    // The old one may be held by a thread that the child does not have.
    lock = new ThreadLock;
    lock->main_thread = PyThread_get_thread_ident();
}

bool traps_errors() {
    // A state never changes, and holding the latest keeps its address from being reused.
    static auto* const latest = new std::pair<py::object, bool>;
    PyObject* found = nullptr;
    if (PyContextVar_Get(engine().hooks.error_state.ptr(), nullptr, &found) < 0) {
        throw py::error_already_set();
    }
    if (auto state = py::reinterpret_steal<py::object>(found); !state.is(latest->first)) {
        *latest = {std::move(state), engine().hooks.asks_for_traps().cast<bool>()};
    }
    return latest->second;
}

py::object find_users_line() {
    const auto folders = py::reinterpret_borrow<py::tuple>(engine().hooks.package_folders);
    auto held = py::reinterpret_borrow<py::object>(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
    while (held) {
        auto* frame = reinterpret_cast<PyFrameObject*>(held.ptr());
        const py::object code = owned(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
        const py::handle file = reinterpret_cast<PyCodeObject*>(code.ptr())->co_filename;
        bool is_ours = false;
        for (const py::handle folder : folders) {
            is_ours = is_ours ||
                      PyUnicode_Tailmatch(file.ptr(), folder.ptr(), 0, PY_SSIZE_T_MAX, -1) == 1;
        }
        if (!is_ours) {
            return py::make_tuple(file, PyFrame_GetLineNumber(frame));
        }
        held =
            py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(PyFrame_GetBack(frame)));
    }
    return py::none();
}

void run_blocking(const std::function<void()>& call) {
    without_gil(call);
    if (PyErr_CheckSignals() < 0) {
        throw py::error_already_set();
    }
}

}  // namespace grilly
