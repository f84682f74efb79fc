// A launch's use of a storage whose host side other code can read and write at any moment.
#pragma once

#include <vector>

#include "storage/storage.h"

namespace grilly {

class Loan {
  public:
    // Uploads these bytes. If the launch may write some of them, they are also kept for comparison.
    Loan(StoragePointer storage, Span bytes, bool written);

    // Waits, and brings the elements that the launch has changed to the host side. The others may
    // have been written there meanwhile, and are left alone.
    void write_back(const Span& bytes, int64_t item_bytes) const;

  private:
    StoragePointer storage_;
    int64_t first_byte_ = 0;
    std::vector<std::byte> uploaded_;
};

}  // namespace grilly
