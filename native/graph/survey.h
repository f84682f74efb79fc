// Decides what one kernel computes: which pending values it inlines and where it reads them, which
// of those it also stores, and which must be computed before it.
//
// Values are taken from the newest to the oldest, so when one's turn comes, all the places at which
// the kernel needs it are known.
#pragma once

#include "graph/expression.h"
#include "graph/index_map.h"

namespace grilly {

struct Request {
    // Pending values to store, the newest first. They have one shape, or are folds of one walk.
    std::span<const StoragePointer> roots;
    // Without roots: what the kernel computes, for the caller to use.
    const Operand* source = nullptr;
    // The kernel only fetches elements of the source, and perhaps not all of them.
    bool is_fetched = false;
    // An argument of the running call, so probably a temporary, although an array reaches it.
    const Storage* argument = nullptr;
    // A pending value that will need none of its present operands after the launch.
    const Storage* finished = nullptr;
};

class Survey {
  public:
    static constexpr int32_t none = -1;

    // An operand at one place.
    struct Link {
        const Operand* operand;
        IndexId place;
        int32_t site = none;  // if it is pending
    };
    // A patch's test that a coordinate lies in [0, extent), or the variable of a gather's index.
    struct Detail {
        uint32_t id;
        int64_t extent = 0;
    };
    // A pending value at one place. A patch lists its piece before its base, and only what it can
    // reach; a gather lists its indices before its array.
    struct Site {
        uint32_t visit;
        IndexId place;
        int32_t next = none;  // of the same value
        int64_t evaluations = 0;
        Span links;
        Span details;
    };
    struct Visit {
        Storage* storage;
        int32_t first_site = none;
        // The broadcast value above it, which was inlined in the hope of sharing a fold's kernel.
        Storage* hopeful = nullptr;
        bool is_root = false;
        bool is_reinterpreted = false;  // as another dtype
        bool is_stored = false;
        bool lets_go = false;  // of its operands, by being stored or dropped
    };
    // A site whose value goes to its own storage.
    struct Output {
        int32_t site;
        bool is_per_line;  // of the walk, and not for each element
    };

    explicit Survey(const Request& request);

    // Leaves about half of the values to earlier kernels. False if there is nothing to leave.
    bool cut_in_two();
    // Whether nothing will read this storage after the launch. Ask before taking a reference to it.
    [[nodiscard]] bool is_last_to_read(const Storage& storage) const;

    // If there are any, the rest means nothing: materialize these, and survey again.
    Vector<Storage*> blockers;

    IndexSpace space;
    Dims axes;  // the variables that the kernel walks, the outermost first
    Vector<Visit> visits;
    Vector<uint32_t> inlined;  // visits, the newest first
    Vector<Site> sites;
    Vector<Link> links;  // a source's comes first
    Vector<Detail> details;
    Vector<Output> outputs;  // the first root's come first
    std::shared_ptr<const FoldWalk> walk;
    Storage* product = nullptr;

  private:
    // survey.cpp
    void run();
    void start();
    bool take(uint32_t visit);
    bool admits(uint32_t visit);
    bool is_worth_inlining(uint32_t visit);
    bool adopt_fold(const Visit& visit);
    bool adopt_product(const Visit& visit);
    [[nodiscard]] std::optional<Dims> axes_along(IndexId place, int64_t size) const;
    void ask_to_unroll(size_t variable, int64_t most_extent);
    void block(Storage& storage);
    void cut_between(size_t first, size_t last);
    [[nodiscard]] int64_t count_points(const Dims& variables) const;
    [[nodiscard]] int most_bulk() const;

    // reading.cpp
    int32_t find_site(Storage& storage, IndexId place, int64_t evaluations);
    void add_link(const Operand& operand, IndexId place, const Site& reader);
    void read(int32_t at);
    const Coordinates& coordinates_of(const Site& site);
    void read(const Site& site, const Expression& expression, const Map& map);
    void read(const Site& site, const Expression& expression, const Extension& extension);
    void read(const Site& site, const Expression& expression, const Patch& patch);
    void read(const Site& site, const Expression& expression, const Gather& gather);
    void read(const Site& site, const Expression& expression, const Fold& fold);
    void read(const Site& site, const Expression& expression, const Product& product);

    // outputs.cpp
    enum class Wish : uint8_t { no, maybe, yes, must };
    void choose_outputs();
    [[nodiscard]] const Visit* find_visit(const Storage& storage) const;
    [[nodiscard]] Wish wish_to_store(const Visit& visit, bool lingers) const;
    [[nodiscard]] Vector<Output> find_cover(const Visit& visit) const;

    Request request_;
    uint64_t stamp_ = 0;
    Vector<std::pair<uint64_t, uint32_t>> waiting_;  // a heap of serials, with their visits
    Vector<size_t> widths_;       // how many were waiting, after each that is inlined
    uint64_t oldest_serial_ = 0;  // older values are left to other kernels
    int bulk_ = 0;
    int line_bulk_ = 0;  // the part of it that follows a walk, once for each line
    int64_t fold_bytes_ = 0;
    bool has_gather_ = false;
    Dims kept_;  // the axes that choose a line of the walk
    Dims reduced_;
    IndexId line_ = 0;
    // An axis of the roots that each invocation takes whole.
    std::optional<size_t> unrolled_;
    bool may_unroll_ = true;
    bool must_restart_ = false;
    // The latest that `coordinates_of` gave.
    Coordinates coordinates_;
    IndexId coordinates_place_ = 0;
    const Dims* coordinates_shape_ = nullptr;
};

}  // namespace grilly
