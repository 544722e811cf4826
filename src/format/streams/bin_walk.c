#include "format/streams/bin_walk.h"

// NOLINTBEGIN(misc-no-recursion): TYPE_DEPTH_MAX bounds it.
bool bin_skip_items(struct bin_walk *w, const struct type *type, uint64_t count)
{
    /* No value is empty, so a false count soon runs out of bytes. */
    for (; count > 0; count--) {
        if ((type->key && !bin_skip(w, type->key)) || !bin_skip(w, type->item))
            return false;
    }
    return true;
}

bool bin_skip(struct bin_walk *w, const struct type *type)
{
    uint64_t number = 1;
    struct slice unused;

    if (type->is_optional && !bin_take(w, 1, 1, &number))
        return false;
    if (number == 0)
        return true;
    if (bin_fixed_size(type) > 0)
        return bin_pass(w, bin_fixed_size(type));
    if (type->kind < TYPE_LIST)
        return bin_take_bytes(w, type, &unused);
    if (type->bound > 0)
        return bin_pass(w, bin_count_size(type)) && bin_skip_items(w, type, type->bound) &&
               bin_pass(w, type->kind == TYPE_LIST ? 0 : type->bound);
    if (type->kind != TYPE_STRUCT)
        return bin_take_length(w, &number) && bin_skip_items(w, type, number);
    for (size_t i = 0; i < type->member_count; i++) {
        if (!bin_skip(w, type->members[i].type))
            return false;
    }
    return true;
}
// NOLINTEND(misc-no-recursion)
