#include "storage/loan.h"

#include <bit>
#include <cstring>

namespace grilly {
namespace {

template <size_t ItemBytes>
void copy_changed(const std::byte* before, std::span<const std::byte> after, std::byte* target) {
    for (size_t at = 0; at < after.size(); at += ItemBytes) {
        if (std::memcmp(before + at, &after[at], ItemBytes) != 0) {
            std::memcpy(target + at, &after[at], ItemBytes);
        }
    }
}

}  // namespace

Loan::Loan(StoragePointer storage, Span bytes, bool written) : storage_(std::move(storage)) {
    if (bytes.size() == 0) {
        return;
    }
    // Uploads move whole words.
    constexpr int64_t word_bytes = 4;
    first_byte_ = bytes.begin / word_bytes * word_bytes;
    const int64_t end_byte =
        std::min((bytes.end + word_bytes - 1) / word_bytes * word_bytes, storage_->size_bytes);
    std::span<const std::byte> source(storage_->host_side() + first_byte_, end_byte - first_byte_);
    if (written) {
        uploaded_.assign(source.begin(), source.end());
        source = uploaded_;
    }
    storage_->count_shared_transfer();
    storage_->upload(source, first_byte_);
}

void Loan::write_back(const Span& bytes, int64_t item_bytes) const {
    storage_->mirror_turn = 0;
    // The error comes from the call, and leaves the host side as it was.
    if (const VerdictPointer verdict = std::exchange(storage_->verdict, nullptr)) {
        storage_->context.gpu().verdicts.raise_if_failed(*verdict);
    }
    std::byte* const target = storage_->host_side() + bytes.begin;
    if (uploaded_.empty()) {
        storage_->download(bytes, target);
    } else {
        std::vector<std::byte> after(bytes.size());
        storage_->download(bytes, after.data());
        constexpr std::array by_size{copy_changed<1>, copy_changed<2>, copy_changed<4>,
                                     copy_changed<8>, copy_changed<16>};
        by_size.at(std::countr_zero(static_cast<uint64_t>(item_bytes)))(
            &uploaded_[bytes.begin - first_byte_], after, target);
    }
    storage_->count_shared_transfer();
}

}  // namespace grilly
