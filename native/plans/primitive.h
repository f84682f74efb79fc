// An operation with a rule, a host executor and a device plan: see grilly/_ops/primitive.py.
#pragma once

#include "plans/plan_cache.h"

namespace grilly {

class Primitive {
  public:
    // `definition` has `name`, `rule` and the forms, of which one may be None.
    explicit Primitive(const py::object& definition);

    py::object call(py::handle self, std::span<PyObject* const> arguments, py::handle names);
    [[nodiscard]] size_t count_keys() const { return cache_.size(); }
    [[nodiscard]] std::array<py::handle, 4> references() const {
        return {rule_, host_, device_, composed_};
    }

  private:
    struct Result {
        std::optional<Dims> shape;  // nothing if it depends on the data
        DType dtype;
    };
    // What the rule says for one key, and the plans of the forms that have run.
    struct Entry {
        Context* context = nullptr;
        std::vector<std::optional<Result>> results;
        bool gives_tuple = false;
        bool has_only_empty_results = false;
        bool has_fixed_shapes = true;
        int64_t steps = 0;
        std::vector<size_t> written;  // among the key's arrays
        Planned on_device;
        Planned composed;
    };

    void apply_rule(Entry& entry, const CallKey& key, std::span<PyObject* const> arguments) const;
    [[nodiscard]] bool belongs_on_host(const Entry& entry, const CallKey& key) const;
    py::object run(Entry& entry, const CallKey& key, std::span<PyObject* const> arguments) const;
    [[nodiscard]] py::object run_on_host(const Entry& entry, const CallKey& key,
                                         std::span<PyObject* const> arguments) const;
    template <typename Convert>
    py::object conform(const Entry& entry, py::handle given, Convert convert) const;
    [[nodiscard]] py::object as_outlined(const Entry& entry, const CallKey& key,
                                         py::handle given) const;

    std::string name_;
    py::object rule_;
    py::object host_;
    py::object device_;
    py::object composed_;
    PlanCache cache_;
};

}  // namespace grilly
