// Whether two arrays are known to be equal from how they were made, without reading either.
#pragma once

#include "storage/storage.h"

namespace grilly {

// What `view` is a pending copy of, through any number of copies; otherwise `view` itself.
View without_copies(View view);

// True only if the two have the same shape, dtype and bits. False also means that it is not known.
bool same_value(const View& left, const View& right);

}  // namespace grilly
