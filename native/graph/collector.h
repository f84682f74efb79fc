// One attempt at a fused kernel: it either yields a program, or says what must be computed first.
#pragma once

#include "graph/program.h"
#include "graph/survey.h"
#include "storage/residency.h"

namespace grilly {

// What stands in the way of a kernel. It keeps nothing alive, and so no memory in use.
struct Blockers {
    explicit operator bool() const { return !storages.empty(); }
    void materialize() const;

    Vector<std::weak_ptr<Storage>> storages;
    bool singly = false;  // in this order, and each with a kernel of its own
};

class Collector {
  public:
    // With a `target`, the request's source is stored there.
    explicit Collector(const Request& request, const Layout* target = nullptr);

    // Completes the program of a request with a target.
    void store_source(const View& target, StoragePointer heir = nullptr);
    [[nodiscard]] bool stores(const Storage& storage) const;
    [[nodiscard]] bool inlines(const Storage& storage) const;
    // Whether the program reads an element of its target that another invocation writes.
    [[nodiscard]] bool reads_across(const View& target) const;

    // Calls `launch`, which runs the program. If its arrays do not fit on the device together, or
    // it is not worth compiling, this sets `blockers` instead.
    template <typename Launcher>
    void try_launch(Launcher launch) {
        if (is_too_novel()) {
            return;
        }
        try {
            launch();
        } catch (const DoesNotFit&) {
            if (!cut_at_middle()) {
                throw;
            }
            return;
        }
        note_launched();
    }
    // The same, with the kernel that the program's role calls for.
    void try_launch();

    Blockers blockers;  // if there are any, the program is incomplete
    Program program;
    // Whether the first operand of the request's finished value has no other reader left.
    bool frees_base = false;

  private:
    void translate(const Request& request, const Layout* target);
    void find_heirs(std::span<Storage* const> dying);
    bool is_too_novel();
    bool cut_at_middle();
    void note_launched() const;

    Survey survey_;
    // Those that are inlined, the newest first. A launch may free any of them.
    Vector<std::weak_ptr<Storage>> inlined_;
    IndexId target_index_ = 0;
};

// Whether `heir`, which is pending, could take over the memory of `old`.
bool can_inherit(const Storage& heir, Storage& old);

}  // namespace grilly
