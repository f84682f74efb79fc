// Bindings for the pending values that are not elementwise.
#include "graph/fusion.h"
#include "python/bindings.h"

namespace grilly {
namespace {

std::shared_ptr<FoldWalk> make_walk(const Kernel& kernel, bool by_rows, int64_t outputs,
                                    int64_t extent, int64_t splits, int64_t workgroups,
                                    bool aligned_quads, bool suits_maps) {
    return std::make_shared<FoldWalk>(FoldWalk{.by_rows = by_rows,
                                               .outputs = outputs,
                                               .extent = extent,
                                               .splits = splits,
                                               .workgroups = workgroups,
                                               .aligned_quads = aligned_quads,
                                               .suits_maps = suits_maps,
                                               .kernel = kernel.without_fields(),
                                               .arguments = match_arguments(kernel, {})});
}

const View& view_in(py::handle array) { return expect_array(array).view; }

void define_fold(py::handle result, py::handle array, size_t kept_axes, Operation& combine,
                 py::handle identity, std::shared_ptr<FoldWalk> walk) {
    const DType dtype = view_in(result).dtype;
    const std::array types{OperandType{.dtype = dtype}, OperandType{.dtype = dtype}};
    define(view_in(result),
           Fold{.combine = &combine.loop_for(types, true),
                .identity = Scalar::pack(dtype, identity),
                .kept_axes = kept_axes,
                .walk = std::move(walk)},
           {Operand::of(view_in(array))});
}

void define_gather(py::handle result, py::handle array, py::handle axes, const py::list& indices) {
    Vector<Operand> operands{Operand::of(view_in(array))};
    for (const py::handle index : indices) {
        operands.push_back(Operand::of(view_in(index)));
    }
    define(view_in(result), Gather{.axes = to_dims(axes)}, std::move(operands));
}

void define_extension(py::handle result, py::handle array, py::handle before,
                      const std::string& edge) {
    using enum Extension::Edge;
    static const std::map<std::string, Extension::Edge> edges{
        {"wrap", wrap}, {"edge", repeat}, {"reflect", reflect}, {"symmetric", symmetric}};
    define(view_in(result), Extension{.before = to_dims(before), .edge = edges.at(edge)},
           {Operand::of(view_in(array))});
}

}  // namespace

void bind_forms(py::module_& module) {
    py::class_<FoldWalk, std::shared_ptr<FoldWalk>>(module, "Walk")
        .def(py::init(&make_walk), py::arg("kernel"), py::kw_only(), py::arg("by_rows"),
             py::arg("outputs"), py::arg("extent"), py::arg("splits"), py::arg("workgroups"),
             py::arg("aligned_quads"), py::arg("suits_maps"));
    module.def("define_fold", define_fold, Locked());
    module.def("define_gather", define_gather, Locked());
    module.def("define_extension", define_extension, Locked());
}

}  // namespace grilly
