// Copies of NumPy's arrays for a device, and of a device's arrays for NumPy.
//
// A large one goes straight through staging, so its storage gets no host side: filling fresh host
// memory takes several times as long as the transfer.
#pragma once

#include "storage/array_object.h"

namespace grilly {

// An array with the present contents of `ndarray`, in the memory order of NumPy's own copy.
py::object snapshot(Context& context, py::handle ndarray);
// An ndarray that shares nothing with `view`: in its memory order if `keeps_order`, else in C's.
py::object copy_to_numpy(const View& view, bool keeps_order);
// Gives a host side to each storage that these two left without one, and that has not been written
// since. A forked child can read nothing else. Takes the engine's lock only if there is one.
void restore_host_sides(Context& context);

}  // namespace grilly
