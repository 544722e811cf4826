#include "base/mask.h"
#include "format/xml/walk.h"

static const char *find_tag(const char *p, const char *end, char first, char other_first)
{
    for (; p < end; p += CHUNK) {
        const size_t len = (size_t)(end - p);
        const chunk next = chunk_load(p + 1);
        const chunk after_next = chunk_load(p + 2);
        const uint64_t starts = mask_equal(next, first) | mask_equal(next, other_first);
        const uint64_t ends = mask_equal(after_next, first) | mask_equal(after_next, other_first);
        const uint64_t wanted = starts | (mask_equal(next, '/') & ends) | mask_equal(next, '!') |
                                mask_equal(next, '?') | ~mask_first(len - MIN(len, 2));
        const uint64_t found = mask_equal(chunk_load(p), '<') & wanted & mask_first(len);

        if (found)
            return p + mask_lowest(found);
    }
    return end;
}

const struct xml_scans SIMD_NAME(xml_scans) = {.find_tag = find_tag};

const struct decoder SIMD_NAME(xml_decoder) = {
    .begin = xml_begin,
    .cut = xml_cut,
    .decode = xml_decode,
    .check_end = xml_check_end,
};
