#include "storage/verdict.h"

#include "storage/engine.h"

namespace grilly {
namespace {

constexpr uint64_t slots_per_buffer = 4096;

}  // namespace

Check Check::here(py::object error) {
    return {.error = std::move(error),
            .origin = find_users_line(),
            .thread = PyThread_get_thread_ident()};
}

py::object Failure::exception() const {
    return engine().hooks.late_error(check.error ? check.error : py::none(), check.origin, index,
                                     extent);
}

void Failure::raise() {
    reported = true;
    const py::object error = exception();
    PyErr_SetObject(py::type::handle_of(error).ptr(), error.ptr());
    throw py::error_already_set();
}

std::span<const Slot> Verdicts::next_slots(size_t count) {
    settle_finished();
    while (free_slots_.size() < count) {
        const vulkan::Buffer& buffer = buffers_.emplace_back(
            device_, slots_per_buffer * sizeof(Slot::Report), vulkan::MemoryKind::coherent);
        auto* reports = reinterpret_cast<Slot::Report*>(buffer.mapped);
        for (uint64_t at = 0; at < slots_per_buffer; ++at) {
            reports[at] = {};
            free_slots_.push_back({.report = reports + at,
                                   .address = buffer.region.address + (at * sizeof(Slot::Report))});
        }
    }
    return std::span(free_slots_).last(count);
}

VerdictPointer Verdicts::join(Grounds grounds, std::span<const Check> checks) {
    if (checks.empty() && grounds.verdicts.size() < 2) {
        return grounds.verdicts.empty() ? nullptr : grounds.verdicts.front();
    }
    auto verdict = std::make_shared<Verdict>(
        Verdict{.ticket = stream_.latest_ticket(), .grounds = std::move(grounds.verdicts)});
    const size_t first_slot = free_slots_.size() - checks.size();
    for (size_t at = 0; at < checks.size(); ++at) {
        verdict->checks.emplace_back(checks[at], free_slots_[first_slot + at]);
    }
    free_slots_.resize(first_slot);
    open_.push_back(verdict);
    settle_finished();
    return verdict;
}

std::vector<VerdictPointer> Verdicts::open_each(std::span<const Check> checks) {
    const size_t first_slot = free_slots_.size() - checks.size();
    std::vector<VerdictPointer> verdicts;
    verdicts.reserve(checks.size());
    for (size_t at = 0; at < checks.size(); ++at) {
        verdicts.push_back(open_.emplace_back(std::make_shared<Verdict>(
            Verdict{.ticket = stream_.latest_ticket(),
                    .checks = {{checks[at], free_slots_[first_slot + at]}}})));
    }
    free_slots_.resize(first_slot);
    return verdicts;
}

void Verdicts::settle_finished() {
    while (!open_.empty() && stream_.is_known_to_have_finished(open_.front()->ticket)) {
        settle(*open_.front());
        open_.pop_front();
    }
}

// The first failure that is still to be told speaks for the others, as a program stops at its first
// exception.
void Verdicts::settle(Verdict& verdict) {
    for (const VerdictPointer& ground : std::exchange(verdict.grounds, {})) {
        if (!verdict.failure || (verdict.failure->reported && ground->failure)) {
            verdict.failure = ground->failure;
        } else if (ground->failure && ground->failure != verdict.failure) {
            ground->failure->reported = true;
        }
    }
    for (auto& [check, slot] : std::exchange(verdict.checks, {})) {
        const Slot::Report report = std::exchange(*slot.report, {});
        free_slots_.push_back(slot);
        if (report.raised != 0 && !verdict.failure) {
            verdict.failure = std::make_shared<Failure>(
                Failure{.check = std::move(check), .index = report.index, .extent = report.extent});
            std::erase_if(unreported_, [](const auto& failure) { return failure->reported; });
            unreported_.push_back(verdict.failure);
        }
    }
    verdict.settled = true;
}

void Verdicts::dismiss(const Verdict& verdict) {
    if (!stream_.is_known_to_have_finished(verdict.ticket)) {
        stream_.wait(verdict.ticket);
    }
    settle_finished();
    if (verdict.failure) {
        verdict.failure->reported = true;
    }
}

void Verdicts::raise_if_failed(const Verdict& verdict) {
    dismiss(verdict);
    if (verdict.failure) {
        verdict.failure->raise();
    }
}

void Verdicts::raise_unreported() {
    settle_finished();
    const auto found = std::ranges::find_if(unreported_, [](const auto& failure) {
        return !failure->reported && failure->check.thread == PyThread_get_thread_ident();
    });
    if (found != unreported_.end()) {
        std::shared_ptr(*found)->raise();
    }
}

py::list Verdicts::take_unreported() {
    settle_finished();
    py::list errors;
    for (const std::shared_ptr<Failure>& failure : std::exchange(unreported_, {})) {
        if (!std::exchange(failure->reported, true)) {
            errors.append(failure->exception());
        }
    }
    return errors;
}

}  // namespace grilly
