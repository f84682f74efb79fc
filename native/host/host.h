// Exchanges host memory with NumPy.
#pragma once

#include "storage/array_object.h"

namespace grilly {

// A read-only ndarray over the host side. It is right until the storage is next written.
py::object read_host(const View& view);
// A writable ndarray over the host side, for a write that follows at once.
py::object write_host(const View& view);
// An ndarray that shares the host side for as long as it, or a view of it, lives.
py::object export_host(ArrayObject& array);
// An array whose host side is the memory of `ndarray`, which must be aligned, in native byte
// order, with strides that are whole elements.
py::object adopt_host(Context& context, py::handle ndarray);
// An array in C order from what a NumPy function has returned, which nobody else holds.
py::object adopt_result(Context& context, py::handle value, DType dtype);
// As `adopt_host`, but the two go on sharing that memory for as long as anyone else can reach it.
py::object share_host(Context& context, py::handle ndarray);
// A zero-dimensional ndarray.
py::object scalar_to_host(DType dtype, const Scalar& scalar);

// The first element, as a NumPy scalar.
py::object read_element(const View& view);

// An ndarray over `data`, which it does not keep alive. Given none, it has writable memory of its
// own; the layout must then be dense, and `writable` false.
py::object new_ndarray(DType dtype, const Layout& layout, std::byte* data, bool writable);
// From its first element. Nothing unless its strides are whole elements.
std::optional<Layout> layout_of(PyArrayObject* ndarray);
// A pending copy in C order.
View compacted(View view);

// Computes a view that the host is about to read, and leaves it where it is.
void compute_for_read(const View& view);
// Makes the host side valid for `view`.
void prepare_host_read(const View& view);
// Gets the host side ready for a write to `view`, and returns the view's first element.
std::byte* prepare_host_write(const View& view);

}  // namespace grilly
