/* A stripe is a share for each column. The stripe and each share follow their length, in 4 bytes.
 *
 * A dictionary belongs to a whole column chunk, so values that repeat cannot become a page yet. They wait as indices
 * into a dictionary of the stripe's own. Other values are a finished page. In the numbers of base/pack.h, a share is
 *
 *   entry count, value count, bounds, and then either
 *     SHARE_PAGE, encoding, the page, and in 4 bytes its size without compression
 *     SHARE_INDICES, levels, the values' size, the count of distinct values, those values, and the indices
 *
 * A distinct value is 8 bytes, or text after its length in 4. */
#pragma once

#include "format/parquet/page.h"

enum share_form {
    SHARE_PAGE,
    SHARE_INDICES
};

#define DISTINCT_MAX 65536

/* How many bytes each index takes. */
static inline size_t index_size(size_t distinct)
{
    return (size_t)(distinct > 1) + (distinct > 256);
}
