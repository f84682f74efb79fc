#include "launch/launch.h"

#include "graph/collector.h"
#include "graph/fusion.h"
#include "launch/dispatch.h"
#include "plans/listener.h"
#include "storage/placement.h"

namespace grilly {
namespace {

// The array that a launch reads or writes through this argument, if any.
const View* view_of(const Argument& argument) {
    return argument.kind <= Field::Kind::in_out ? argument.view : nullptr;
}

Use use_of(Field::Kind kind) {
    if (kind == Field::Kind::input) {
        return Use::read;
    }
    return kind == Field::Kind::output ? Use::overwrite : Use::update;
}

bool needs_wide_index(const Argument& argument) {
    if (argument.kind == Field::Kind::index || argument.kind == Field::Kind::divisor) {
        return is_wide(argument.integer);
    }
    const View* view = view_of(argument);
    return view != nullptr && is_wide(view->layout);
}

void push_argument(Dispatch& dispatch, const Argument& argument) {
    switch (argument.kind) {
        case Field::Kind::input:
        case Field::Kind::output:
        case Field::Kind::in_out:
            if (argument.view == nullptr) {
                return dispatch.push(uint64_t{0});
            }
            dispatch.bind(Touched::of(*argument.view), use_of(argument.kind));
            return;
        case Field::Kind::fault:
            return dispatch.push_fault(Check::here(argument.object));
        case Field::Kind::mirror:
            return argument.view != nullptr ? dispatch.push_mirror(*argument.view)
                                            : dispatch.push(uint64_t{0});
        case Field::Kind::index:
            return dispatch.push_index(argument.integer);
        case Field::Kind::divisor:
            return dispatch.push_divisor(argument.integer);
        case Field::Kind::int32:
        case Field::Kind::uint32:
            return dispatch.push(static_cast<uint32_t>(argument.integer));
        case Field::Kind::int64:
        case Field::Kind::uint64:
            return dispatch.push(argument.integer);
        case Field::Kind::float32:
            return dispatch.push(static_cast<float>(argument.real));
        case Field::Kind::float64:
            return dispatch.push(argument.real);
    }
}

void launch_fused(Context& context, const KernelCall& call) {
    const Operand source = Operand::of(*call.source);
    const auto attempt = [&] {
        Collector collector({.source = &source, .is_fetched = true});
        if (!collector.blockers) {
            collector.program.arrange_by_position(call.aligned_quads);
            collector.try_launch([&] {
                run_kernel(context, *call.kernel, call.workgroups, call.arguments,
                           &collector.program);
            });
        }
        return std::move(collector.blockers);
    };
    while (const Blockers blockers = attempt()) {
        blockers.materialize();
    }
}

void defer_product(const KernelCall& call) {
    auto launch = std::make_shared<Product::Launch>(
        Product::Launch{.kernel = call.kernel->without_fields(), .call = call});
    Vector<Operand> operands;
    View result;
    for (Argument& argument : launch->call.arguments) {
        const View* view = view_of(argument);
        if (view != nullptr && argument.kind == Field::Kind::input) {
            operands.push_back(Operand::of(*view));
        } else if (view != nullptr) {
            result = *view;
        }
        argument.object = py::object();
    }
    if (!result.storage || !result.storage->is_untouched() || !result.covers_storage()) {
        throw std::logic_error(call.kernel->name + ": a product needs a new array for its result");
    }
    define(result, Product{std::move(launch)}, std::move(operands));
}

}  // namespace

void run_kernel(Context& context, const Kernel& kernel, int64_t workgroups,
                std::span<const Argument> arguments, const Program* program) {
    Dispatch dispatch(context,
                      std::ranges::any_of(arguments, needs_wide_index) ||
                          (program != nullptr && program->needs_wide_index()),
                      arguments);
    for (const Argument& argument : arguments) {
        push_argument(dispatch, argument);
    }
    if (program != nullptr) {
        program->pack(dispatch);
    }
    const PipelinePointer pipeline = dispatch.find_pipeline(kernel, program);
    // An invocation takes four elements in most kernels.
    dispatch.run(kernel, pipeline, workgroups, workgroups * pipeline->workgroup_size * 4);
}

void launch_product(const StoragePointer& product, Program* epilogue) {
    const auto launch = std::get<Product>(product->pending->form).launch;
    const Vector<Operand> operands = product->pending->operands;
    const View result = whole_view(product);
    std::vector<Argument> arguments = launch->call.arguments;
    auto next = operands.begin();
    for (Argument& argument : arguments) {
        if (view_of(argument) != nullptr) {
            const View* written = epilogue == nullptr ? &result : nullptr;
            argument.view = argument.kind == Field::Kind::input ? &next++->view : written;
        }
    }
    if (epilogue != nullptr) {
        epilogue->arrange_by_position(launch->call.aligned_quads);
    }
    run_kernel(product->context, launch->kernel, launch->call.workgroups, arguments, epilogue);
}

void launch_kernel(const KernelCall& call) {
    if (Listener* listener = Listener::current()) {
        const Listener::Scope muted(nullptr);
        listener->launching(call);
        launch_kernel(call);
        return;
    }
    const Kernel& kernel = *call.kernel;
    const std::span<const Argument> arguments = call.arguments;
    const int64_t workgroups = call.workgroups;
    const View* source = call.source;
    Context* context = source != nullptr ? &source->storage->context : nullptr;
    for (const Argument& argument : arguments) {
        if (const View* view = view_of(argument)) {
            join_context(context, *view, kernel.name);
        }
    }
    if (context == nullptr || context->is_cpu()) {
        throw py::value_error(kernel.name + ": a kernel needs arrays on a Vulkan device");
    }
    if (workgroups <= 0 || (source != nullptr && source->layout.size() == 0)) {
        return;
    }
    release_dropped(*context);
    int64_t written = 0;
    for (const Argument& argument : arguments) {
        if (const View* view = view_of(argument)) {
            if (argument.kind != Field::Kind::input) {
                written += view->layout.size();
                materialize_readers(*view->storage);
                // It belongs on the device, however small it is.
                view->storage->small_accesses = 0;
            }
            materialize(view->storage);
        }
    }

    if (source != nullptr) {
        launch_fused(*context, call);
    } else if (call.is_product && written > engine().options.most_plain_elements) {
        // A small product is not worth a compilation for each epilogue.
        defer_product(call);
    } else {
        run_kernel(*context, kernel, workgroups, arguments, nullptr);
    }
}

}  // namespace grilly
