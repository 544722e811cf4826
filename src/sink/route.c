#include "sink/route.h"

#include "sink/naming.h"

static const char too_long[] =
    "its output name would be too long for the file system; shorten the value or the template";

static const char *add_partition(const struct template *name, struct slice key, struct parcel *parcel, uint32_t *ret)
{
    if (!name_fits(name, key))
        return too_long;

    const struct partition *partition = parcel_add_partition(parcel, key);
    *ret = partition ? partition->index : 0;
    return NULL;
}

void route_rows(struct rows *rows, struct expander *e, struct origin *origin, struct buf *key, struct parcel *parcel)
{
    const struct bound_template *route = &rows->plan->route;

    for (struct row *row = rows->row; row < rows->row + rows->count; row++) {
        key->len = 0;
        if (!row->problem)
            expand(e, route, EXPAND_PATH, rows, row, origin, key);
        if (row->problem)
            continue;

        const struct partition *partition = map_get(&parcel->by_key, buf_slice(key));
        if (LIKELY(partition))
            row->partition = partition->index;
        else
            row->problem = add_partition(route->template, buf_slice(key), parcel, &row->partition);
    }
}

const char *route_all(struct rows *rows, struct expander *e, struct origin *origin, struct buf *key,
                      struct parcel *parcel)
{
    uint32_t unused;

    key->len = 0;
    expand(e, &rows->plan->route, EXPAND_PATH, rows, NULL, origin, key);
    return add_partition(rows->plan->route.template, buf_slice(key), parcel, &unused);
}
