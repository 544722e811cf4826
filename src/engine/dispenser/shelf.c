#include "engine/dispenser/shelf.h"

static void land_if_ready(struct shelf *s, struct tray *tray)
{
    if (!tray_is_done(tray) || tray->ahead > 0)
        return;
    tray->next_to_land = s->to_land;
    s->to_land = tray;
}

static bool join_line(struct shelf *s, struct tray *tray, const uint64_t *input)
{
    struct tray *last = map_get(&s->last_of, map_number_key(input));

    if (last) {
        last->behind[last->inputs[0] == *input ? 0 : 1] = tray;
        tray->ahead++;
        /* The key lies in the tray. */
        map_remove(&s->last_of, map_number_key(input));
    }
    return map_put(&s->last_of, map_number_key(input), tray);
}

bool shelf_add(struct shelf *s, struct tray *tray)
{
    tray->older = s->newest;
    if (s->newest)
        s->newest->newer = tray;
    s->newest = tray;
    s->cost += tray->cost;
    if (!join_line(s, tray, &tray->inputs[0]) || (tray->inputs[1] != 0 && !join_line(s, tray, &tray->inputs[1])))
        return false;
    if (tray->unanswered > 0) {
        BUF_PUSH(&s->open, tray);
        if (s->open.failed)
            return false;
        tray->first_id = s->shelved + 1;
        s->shelved += tray->unanswered;
        s->waiting_cost += tray->cost;
    }
    land_if_ready(s, tray);
    return true;
}

void shelf_done(struct shelf *s)
{
    for (struct tray *tray; (tray = s->newest);) {
        s->newest = tray->older;
        tray_free(tray);
    }
    buf_done(&s->open);
    buf_done(&s->failed);
    map_done(&s->last_of);
}

/* How many open trays begin at or below the id. */
static size_t trays_up_to(const struct shelf *s, uint64_t id)
{
    size_t low = 0;

    for (size_t high = BUF_COUNT(&s->open, struct tray *); low < high;) {
        const size_t middle = (low + high) / 2;

        if (BUF_ITEMS(&s->open, struct tray *)[middle]->first_id <= id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool shelf_find(const struct shelf *s, uint64_t id, struct spot *ret)
{
    const size_t count = id <= s->taken ? trays_up_to(s, id) : 0;
    struct tray *tray = count > 0 ? BUF_ITEMS(&s->open, struct tray *)[count - 1] : NULL;

    if (!tray || id - tray->first_id >= tray_count(tray))
        return false;
    *ret = (struct spot){tray, BUF_ITEMS(&tray->servings, struct serving) + (id - tray->first_id), id};
    return ret->serving->state != SERVING_DONE;
}

/* Passes over those that were acknowledged after they had failed. */
static bool find_failed(struct shelf *s, struct spot *ret)
{
    if (s->failed_taken > 0 && s->failed_taken * 2 >= BUF_COUNT(&s->failed, uint64_t)) {
        buf_drop_front(&s->failed, s->failed_taken * sizeof(uint64_t));
        s->failed_taken = 0;
    }
    for (; s->failed_taken < BUF_COUNT(&s->failed, uint64_t); s->failed_taken++) {
        if (shelf_find(s, BUF_ITEMS(&s->failed, uint64_t)[s->failed_taken], ret))
            return true;
    }
    return false;
}

bool shelf_has(struct shelf *s, bool may_be_new)
{
    struct spot unused;

    return (may_be_new && s->taken < s->shelved) || find_failed(s, &unused);
}

bool shelf_take(struct shelf *s, bool may_be_new, struct spot *ret)
{
    if (find_failed(s, ret)) {
        s->failed_taken++;
    } else if (may_be_new && s->taken < s->shelved && shelf_find(s, ++s->taken, ret)) {
        if (s->taken - ret->tray->first_id + 1 == tray_count(ret->tray))
            s->waiting_cost -= ret->tray->cost;
    } else {
        return false;
    }
    ret->serving->state = SERVING_OUT;
    ret->serving->attempts++;
    return true;
}

bool shelf_fail(struct shelf *s, struct spot spot)
{
    if (spot.serving->state == SERVING_OUT)
        BUF_PUSH(&s->failed, spot.id);
    spot.serving->state = SERVING_FAILED;
    return !s->failed.failed;
}

void shelf_settle(struct shelf *s, struct spot spot)
{
    struct tray *tray = spot.tray;

    spot.serving->state = SERVING_DONE;
    s->settled++;
    if (--tray->unanswered > 0)
        return;

    struct tray **after = BUF_ITEMS(&s->open, struct tray *) + trays_up_to(s, spot.id);
    memmove((void *)(after - 1), (void *)after, (size_t)(s->open.ptr + s->open.len - (char *)after));
    s->open.len -= sizeof(struct tray *);
    if (!tray_is_done(tray))
        return;
    s->cost -= tray->cost;
    tray_clear(tray);
    s->cost += tray->cost;
    land_if_ready(s, tray);
}

struct tray *shelf_next_to_land(struct shelf *s)
{
    struct tray *tray = s->to_land;

    if (!tray)
        return NULL;
    s->to_land = tray->next_to_land;
    s->cost -= tray->cost;
    *(tray->newer ? &tray->newer->older : &s->newest) = tray->older;
    if (tray->older)
        tray->older->newer = tray->newer;
    for (size_t i = 0; i < COUNT_OF(tray->inputs); i++) {
        if (tray->behind[i]) {
            tray->behind[i]->ahead--;
            land_if_ready(s, tray->behind[i]);
        } else {
            map_remove(&s->last_of, map_number_key(&tray->inputs[i]));
        }
    }
    return tray;
}
