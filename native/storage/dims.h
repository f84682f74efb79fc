// A list of extents or strides that needs no allocation for the usual few axes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace grilly {

class Dims {
  public:
    Dims() = default;
    explicit Dims(size_t count, int64_t value = 0) {
        for (size_t axis = 0; axis < count; ++axis) {
            push_back(value);
        }
    }

    void push_back(int64_t value) {
        if (count_ < few_.size()) {
            few_[count_++] = value;
            return;
        }
        if (count_ == few_.size()) {
            many_.assign(few_.begin(), few_.end());
        }
        many_.push_back(value);
        ++count_;
    }

    [[nodiscard]] size_t size() const { return count_; }
    [[nodiscard]] bool empty() const { return count_ == 0; }
    int64_t* begin() { return count_ > few_.size() ? many_.data() : few_.data(); }
    int64_t* end() { return begin() + count_; }
    [[nodiscard]] const int64_t* begin() const {
        return count_ > few_.size() ? many_.data() : few_.data();
    }
    [[nodiscard]] const int64_t* end() const { return begin() + count_; }
    int64_t& operator[](size_t axis) { return begin()[axis]; }
    int64_t operator[](size_t axis) const { return begin()[axis]; }
    int64_t& back() { return begin()[count_ - 1]; }
    [[nodiscard]] int64_t back() const { return begin()[count_ - 1]; }

    bool operator==(const Dims& other) const {
        return std::equal(begin(), end(), other.begin(), other.end());
    }

  private:
    size_t count_ = 0;
    std::array<int64_t, 6> few_{};
    std::vector<int64_t> many_;
};

}  // namespace grilly
