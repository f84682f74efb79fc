// A list of extents or strides that needs no allocation for the usual few axes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace grilly {

// Every operation makes and copies several, so only the items in use are ever touched. They are
// copied one by one: a wide load of what narrow stores have just written stalls the processor.
class Dims {
  public:
    Dims() noexcept {}  // with `= default`, `Dims{}` would clear `few_`
    explicit Dims(size_t count, int64_t value = 0) {
        for (size_t axis = 0; axis < count; ++axis) {
            push_back(value);
        }
    }
    Dims(const Dims& other) { copy(other); }
    Dims(Dims&& other) noexcept { take(other); }
    Dims& operator=(const Dims& other) {
        if (this != &other) {
            release();
            copy(other);
        }
        return *this;
    }
    Dims& operator=(Dims&& other) noexcept {
        if (this != &other) {
            release();
            take(other);
        }
        return *this;
    }
    ~Dims() { release(); }

    void push_back(int64_t value) {
        if (count_ == capacity_) [[unlikely]] {
            move_to_heap(items_, 2 * capacity_);
        }
        items_[count_++] = value;
    }

    [[nodiscard]] size_t size() const { return count_; }
    [[nodiscard]] bool empty() const { return count_ == 0; }
    int64_t* begin() { return items_; }
    int64_t* end() { return items_ + count_; }
    [[nodiscard]] const int64_t* begin() const { return items_; }
    [[nodiscard]] const int64_t* end() const { return items_ + count_; }
    int64_t& operator[](size_t axis) { return items_[axis]; }
    int64_t operator[](size_t axis) const { return items_[axis]; }
    int64_t& back() { return items_[count_ - 1]; }
    [[nodiscard]] int64_t back() const { return items_[count_ - 1]; }

    bool operator==(const Dims& other) const {
        // Without the predicate this calls `memcmp`, which is slower for so few.
        return std::equal(begin(), end(), other.begin(), other.end(),
                          [](int64_t left, int64_t right) { return left == right; });
    }

  private:
    static constexpr uint32_t few = 6;

    [[nodiscard]] bool is_on_heap() const { return capacity_ > few; }

    void release() {
        if (is_on_heap()) [[unlikely]] {
            delete[] items_;
            items_ = few_.data();
            capacity_ = few;
        }
    }

    void move_to_heap(const int64_t* items, uint32_t capacity);

    void copy(const Dims& other) {
        count_ = other.count_;
        if (other.is_on_heap()) [[unlikely]] {
            move_to_heap(other.items_, other.capacity_);
        } else {
            copy_few(other);
        }
    }

    void take(Dims& other) {
        count_ = other.count_;
        if (other.is_on_heap()) [[unlikely]] {
            items_ = std::exchange(other.items_, other.few_.data());
            capacity_ = std::exchange(other.capacity_, few);
            other.count_ = 0;
        } else {
            copy_few(other);
        }
    }

    void copy_few(const Dims& other) {
        for (size_t axis = 0; axis < count_; ++axis) {
            few_[axis] = other.items_[axis];
        }
    }

    std::array<int64_t, few> few_;
    int64_t* items_ = few_.data();
    uint32_t count_ = 0;
    uint32_t capacity_ = few;
};

}  // namespace grilly
