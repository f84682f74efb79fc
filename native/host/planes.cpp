#include "host/planes.h"

#include <bit>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace grilly::strided {
namespace {

constexpr size_t vector_bytes = 32;

template <typename T>
T load(const char* element) {
    T value;
    std::memcpy(&value, element, sizeof(T));
    return value;
}

template <typename T>
void store(char* element, T value) {
    std::memcpy(element, &value, sizeof(T));
}

// The three ways to read a row. The first two let the compiler use vectors.
template <typename T>
struct Dense {
    Dense(const char* row, int64_t /*step_bytes*/) : row(row) {}
    T operator[](size_t at) const { return load<T>(row + (at * sizeof(T))); }
    const char* row;
};

template <typename T>
struct Repeated {
    Repeated(const char* row, int64_t /*step_bytes*/) : value(load<T>(row)) {}
    T operator[](size_t /*at*/) const { return value; }
    T value;
};

template <typename T>
struct Spaced {
    Spaced(const char* row, int64_t step_bytes) : row(row), step_bytes(step_bytes) {}
    T operator[](int64_t at) const { return load<T>(row + (at * step_bytes)); }
    const char* row;
    int64_t step_bytes;
};

struct Square {
    template <typename T>
    T operator()(T x) const {
        return x * x;
    }
};

// By bits, since a branch on a mask is mispredicted half of the time.
struct Select {
    template <typename T>
    T operator()(uint8_t condition, T chosen, T other) const {
        const T mask = T{0} - static_cast<T>(condition != 0);
        return (chosen & mask) | (other & ~mask);
    }
};

// A byte that is true unless it is zero.
enum class Truth : uint8_t {};

// NumPy too leaves it to the processor what a float becomes that no integer can hold.
template <typename To>
struct Cast {
    template <typename From>
    To operator()(From x) const {
        if constexpr (std::is_same_v<From, Truth> || std::is_same_v<To, Truth>) {
            return static_cast<To>(x != From{0});
        } else {
            return static_cast<To>(x);
        }
    }
};

template <typename Compute, typename Result, typename... Inputs>
class Kernel {
  public:
    static void run(const Pointers& first, const Axis& along, const Axis& across) {
        if (along.step_bytes[0] != sizeof(Result) || along.extent < 4 ||
            !run_dense(first, along, across)) {
            each_row<Spaced<Inputs>...>(first, along, across, Indices(),
                                        [step = along.step_bytes[0]](auto... arguments) {
                                            spaced_row(step, arguments...);
                                        });
        }
    }

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
    [[gnu::target("avx2"), gnu::flatten]] static void run_wide(const Pointers& first,
                                                               const Axis& along,
                                                               const Axis& across) {
        run(first, along, across);
    }
    static PlaneLoop best() { return __builtin_cpu_supports("avx2") ? run_wide : run; }
#else
    static PlaneLoop best() { return run; }
#endif

  private:
    using Indices = std::index_sequence_for<Inputs...>;

    // Chooses a reader for each input in turn. False if one is neither dense nor repeated.
    template <typename... Readers>
    static bool run_dense(const Pointers& first, const Axis& along, const Axis& across) {
        constexpr size_t chosen = sizeof...(Readers);
        if constexpr (chosen == sizeof...(Inputs)) {
            each_row<Readers...>(first, along, across, Indices(),
                                 [](auto... arguments) { dense_row(arguments...); });
            return true;
        } else {
            using Input = std::tuple_element_t<chosen, std::tuple<Inputs...>>;
            const int64_t step = along.step_bytes[chosen + 1];
            if (step == 0) {
                return run_dense<Readers..., Repeated<Input>>(first, along, across);
            }
            return step == sizeof(Input) &&
                   run_dense<Readers..., Dense<Input>>(first, along, across);
        }
    }

    template <typename... Readers, size_t... Index, typename Row>
    static void each_row(const Pointers& first, const Axis& along, const Axis& across,
                         std::index_sequence<Index...> /*inputs*/, Row row) {
        for (int64_t at = 0, rows = across.extent, length = along.extent; at < rows; ++at) {
            row(first[0] + (at * across.step_bytes[0]), length,
                Readers(first[Index + 1] + (at * across.step_bytes[Index + 1]),
                        along.step_bytes[Index + 1])...);
        }
    }

    // All of a vector is read before any of it is written, so no check for overlap is compiled in.
    template <typename... Readers>
    static void dense_row(char* target, size_t length, Readers... inputs) {
        constexpr size_t lanes = vector_bytes / sizeof(Result);
        size_t at = 0;
        for (; at + lanes <= length; at += lanes) {
            [&]<size_t... Lane>(std::index_sequence<Lane...> /*lanes*/) {
                const auto compute = [&](size_t lane) { return Compute()(inputs[at + lane]...); };
                const std::array<Result, lanes> results{compute(Lane)...};
                (store(target + ((at + Lane) * sizeof(Result)), results[Lane]), ...);
            }(std::make_index_sequence<lanes>());
        }
        for (; at < length; ++at) {
            store<Result>(target + (at * sizeof(Result)), Compute()(inputs[at]...));
        }
    }

    template <typename... Readers>
    static void spaced_row(int64_t step_bytes, char* target, int64_t length, Readers... inputs) {
        for (int64_t at = 0; at < length; ++at) {
            store<Result>(target + (at * step_bytes), Compute()(inputs[at]...));
        }
    }
};

template <typename T>
PlaneLoop find_arithmetic(std::string_view function) {
    if (function == "add") {
        return Kernel<std::plus<>, T, T, T>::best();
    }
    if (function == "subtract") {
        return Kernel<std::minus<>, T, T, T>::best();
    }
    if (function == "multiply") {
        return Kernel<std::multiplies<>, T, T, T>::best();
    }
    if (function == "square") {
        return Kernel<Square, T, T>::best();
    }
    if (function == "negative") {
        return Kernel<std::negate<>, T, T>::best();
    }
    if constexpr (std::is_floating_point_v<T>) {
        if (function == "divide") {
            return Kernel<std::divides<>, T, T, T>::best();
        }
    }
    return nullptr;
}

template <typename Real, typename Bits>
PlaneLoop find_of_size(std::string_view function, char kind) {
    if (function == "where") {
        return Kernel<Select, Bits, uint8_t, Bits, Bits>::best();
    }
    if (kind == 'f') {
        return find_arithmetic<Real>(function);
    }
    // Unsigned arithmetic wraps, as NumPy's signed does.
    return kind == 'i' || kind == 'u' ? find_arithmetic<Bits>(function) : nullptr;
}

template <typename T>
PlaneLoop copying() {
    return Kernel<std::identity, T, T>::best();
}

// Calls `find` with a value of the type, if it is one of those that programs mostly mix.
template <typename Find>
PlaneLoop with_type(ElementType type, Find find) {
    if (type.kind == 'b') {
        return find(Truth{});
    }
    if (type.kind == 'f' && type.item_bytes >= 4) {
        return type.item_bytes == 4 ? find(float{}) : find(double{});
    }
    if (type.kind == 'i' && type.item_bytes >= 4) {
        return type.item_bytes == 4 ? find(int32_t{}) : find(int64_t{});
    }
    return nullptr;
}

}  // namespace

PlaneLoop find_plane_loop(std::string_view function, ElementType result) {
    if (result.item_bytes == 4) {
        return find_of_size<float, uint32_t>(function, result.kind);
    }
    return result.item_bytes == 8 ? find_of_size<double, uint64_t>(function, result.kind) : nullptr;
}

PlaneLoop find_casting_loop(ElementType from, ElementType to) {
    return with_type(from, [to]<typename From>(From /*example*/) {
        return with_type(to, []<typename To>(To /*example*/) -> PlaneLoop {
            if constexpr (std::is_same_v<From, To>) {
                return nullptr;
            } else {
                return Kernel<Cast<To>, To, From>::best();
            }
        });
    });
}

PlaneLoop copying_loop(int64_t item_bytes) {
    static const std::array by_size{copying<uint8_t>(), copying<uint16_t>(), copying<uint32_t>(),
                                    copying<uint64_t>(), copying<std::array<uint64_t, 2>>()};
    return by_size[std::countr_zero(static_cast<uint64_t>(item_bytes))];
}

}  // namespace grilly::strided
