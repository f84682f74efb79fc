#include "host/reductions.h"

#include <cmath>

#include "host/at_hand.h"

namespace grilly {
namespace {

// The elements between each two neighbours in C order, if that is one number.
std::optional<int64_t> even_stride(const Layout& layout) {
    int64_t stride = 1;
    int64_t inner = 1;
    for (size_t axis = layout.shape.size(); axis-- > 0;) {
        if (inner == 1 && layout.shape[axis] > 1) {
            stride = layout.strides[axis];
        } else if (layout.shape[axis] > 1 && layout.strides[axis] != stride * inner) {
            return std::nullopt;
        }
        inner *= layout.shape[axis];
    }
    return stride;
}

bool may_reduce(const View& view) {
    return at_hand::is_tiny(view) && view.layout.size() > 1 &&
           at_hand::may_compute(view.storage->context);
}

bool is_single_or_double(DType dtype) { return dtype.kind() == 'f' && dtype.item_bytes() >= 4; }

// Other dtypes are folded in a wider one.
bool is_folded_as_it_is(const Operation& operation, DType dtype) {
    if (operation.name.starts_with("logical")) {
        return dtype.kind() == 'b';
    }
    return is_single_or_double(dtype) || (dtype.kind() == 'i' && dtype.item_bytes() == 8);
}

// The calls that NumPy makes to fold `length` rows of `width` elements into one.
struct HostFold {
    void run(char* totals, char* first) const {
        const int64_t item_bytes = loop.output.item_bytes();
        const npy_intp skipped = identity ? 0 : 1;
        for (npy_intp at = 0; at < width; ++at) {
            const void* start = first + (at * item_bytes);
            at_hand::copy_one(totals + (at * item_bytes), identity ? &*identity : start,
                              item_bytes);
        }
        if (width == 1) {
            call(totals, first + (skipped * row_bytes), length - skipped, {0, row_bytes, 0});
            return;
        }
        for (npy_intp row = skipped; row < length; ++row) {
            call(totals, first + (row * row_bytes), width, {item_bytes, item_bytes, item_bytes});
        }
    }

    void call(char* totals, char* first, npy_intp count, std::array<npy_intp, 3> steps) const {
        std::array data{totals, first, totals};
        loop.inner(data.data(), &count, steps.data(), loop.inner_data);
    }

    const Loop& loop;
    std::optional<Scalar> identity;
    npy_intp length;
    npy_intp width;
    npy_intp row_bytes;
};

// False if squares may have overflowed or underflowed: see grilly/_ops/linalg/norm.py.
template <typename Real>
bool take_root(void* total) {
    const Real root = std::sqrt(at_hand::load<Real>(total));
    std::memcpy(total, &root, sizeof(root));
    return std::isfinite(root) &&
           root > std::ldexp(Real{1}, -(std::numeric_limits<Real>::max_exponent / 3));
}

}  // namespace

py::object reduce_directly(Operation& operation, py::handle identity, const View& view,
                           std::optional<size_t> axis) {
    const DType dtype = view.dtype;
    const Dims& shape = view.layout.shape;
    if (!may_reduce(view) || !is_folded_as_it_is(operation, dtype)) {
        return {};
    }
    const std::optional<int64_t> stride = even_stride(view.layout);
    const int64_t length = axis ? shape[*axis] : view.layout.size();
    if (!stride || length < 2 || (length != view.layout.size() && stride != 1)) {
        return {};
    }
    Context& context = view.storage->context;
    const std::array types{OperandType{.dtype = dtype}, OperandType{.dtype = dtype}};
    const Loop& loop = operation.loop_for(types);
    if (loop.inner == nullptr || loop.amended) {
        return {};
    }
    Dims kept;
    int64_t width = 1;
    int64_t count = 1;
    for (size_t other = 0; axis && other < shape.size(); ++other) {
        if (other != *axis) {
            kept.push_back(shape[other]);
            (other < *axis ? count : width) *= shape[other];
        }
    }
    const HostFold fold{.loop = loop,
                        .identity = identity.is_none()
                                        ? std::nullopt
                                        : std::optional(Scalar::pack(dtype, identity)),
                        .length = length,
                        .width = width,
                        .row_bytes = width * *stride * dtype.item_bytes()};
    py::object result = at_hand::new_on_host(context, kept, dtype);
    for (int64_t turn = 0; turn < count; ++turn) {
        fold.run(at_hand::address_of(as_array(result)->view, turn * width),
                 at_hand::address_of(view, view.layout.offset + (turn * length * width)));
    }
    ++engine().counters.host_ops;
    return result;
}

py::object find_extreme_directly(const View& view, bool is_largest) {
    const bool is_plain = is_single_or_double(view.dtype) || view.dtype.kind() == 'i';
    if (!is_plain || !may_reduce(view) || even_stride(view.layout) != 1) {
        return {};
    }
    const PyArray_ArrFuncs& functions = *PyDataType_GetArrFuncs(view.dtype.descriptor());
    npy_intp found = 0;
    (is_largest ? functions.argmax : functions.argmin)(
        at_hand::address_of(view, view.layout.offset), view.layout.size(), &found, nullptr);
    py::object result = new_scalar(view.storage->context, DType::int64());
    const int64_t position = found;
    std::memcpy(as_array(result)->view.storage->host, &position, sizeof(position));
    ++engine().counters.host_ops;
    return result;
}

py::object norm_directly(const View& view) {
    if (!is_single_or_double(view.dtype) || !may_reduce(view) || even_stride(view.layout) != 1) {
        return {};
    }
    const int64_t item_bytes = view.dtype.item_bytes();
    py::object result = new_scalar(view.storage->context, view.dtype);
    void* const total = as_array(result)->view.storage->host;
    char* const first = at_hand::address_of(view, view.layout.offset);
    PyDataType_GetArrFuncs(view.dtype.descriptor())
        ->dotfunc(first, item_bytes, first, item_bytes, total, view.layout.size(), nullptr);
    if (!(item_bytes == 4 ? take_root<float>(total) : take_root<double>(total))) {
        return {};
    }
    ++engine().counters.host_ops;
    return result;
}

}  // namespace grilly
