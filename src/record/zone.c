#include "record/zone.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "record/time_scan.h"
#include "record/zone_file.h"

#define DEFAULT_FOLDER "/usr/share/zoneinfo"
#define NAME_REMEDY "use a name like Europe/Berlin, an offset like +05:30, or UTC"
/* Real files are below 4 KiB. */
#define FILE_SIZE_MAX (256 * KIB)

static int open_fixed(const char *name, struct zone **ret, struct error *err)
{
    struct slice text = slice_of(name);
    int32_t offset;

    if (!scan_offset(&text, &offset) || text.len > 0)
        return error_usage(err, "time zone \"%s\" is not a valid offset; write it like +05:30, -0800 or +01", name);

    struct zone *zone = calloc(1, sizeof(*zone));

    if (!zone)
        return error_memory(err);

    struct zone_season *season = &zone->rule.standard;

    season->offset = offset;
    (void)snprintf(season->abbreviation, sizeof(season->abbreviation), "%c%02d%02d", offset < 0 ? '-' : '+',
                   abs(offset) / HOUR_SECONDS, abs(offset) % HOUR_SECONDS / MINUTE_SECONDS);
    zone->initial = (struct zone_offset){offset, season->abbreviation};
    zone->has_rule = true;
    *ret = zone;
    return 0;
}

/* Links inside the folder are the system's own, and are followed. */
static bool stays_in_folder(const char *name)
{
    return name[0] != '\0' && name[0] != '/' && name[0] != '.' && !strstr(name, "/.");
}

static int decode_file(const char *folder, const char *name, struct zone **ret)
{
    AUTO_BUF bytes = {0};
    struct file_facts facts;
    char path[PATH_MAX];

    if ((size_t)snprintf(path, sizeof(path), "%s/%s", folder, name) >= sizeof(path))
        return -ENAMETOOLONG;

    int r = fs_stat(AT_FDCWD, path, 0, &facts);

    if (r < 0)
        return r;
    if (!S_ISREG(facts.mode))
        return -ENOENT;
    if (facts.size > FILE_SIZE_MAX)
        return -EBADMSG;
    r = fs_read_small_file(path, &bytes);
    return r < 0 ? r : zone_file_decode((struct slice){bytes.ptr, bytes.len}, ret);
}

static int open_named(const char *name, struct zone **ret, struct error *err)
{
    const char *folder = secure_getenv("TZDIR");
    struct file_facts facts;

    if (!folder || folder[0] == '\0')
        folder = DEFAULT_FOLDER;

    const int r = decode_file(folder, name, ret);

    switch (r) {
    case 0:
        return 0;
    case -ENOENT:
    case -ENOTDIR:
    case -ENAMETOOLONG:
        if (fs_stat(AT_FDCWD, folder, 0, &facts) < 0)
            return error_usage(err,
                               "time zone \"%s\" cannot be looked up, because %s is missing; "
                               "install tzdata, point TZDIR at it, or use an offset like +05:30",
                               name, folder);
        return error_usage(err, "time zone \"%s\" is not in %s; " NAME_REMEDY ", or install a newer tzdata", name,
                           folder);
    case -EBADMSG:
        return error_usage(err,
                           "time zone \"%s\" in %s is damaged or not a TZif file of version 2 or later; reinstall "
                           "tzdata, or " NAME_REMEDY,
                           name, folder);
    case -ENOTSUP:
        return error_usage(err, "time zone \"%s\" is for clocks that count leap seconds; " NAME_REMEDY, name);
    case -ENOMEM:
        return error_memory(err);
    default:
        return error_system(err, r, "cannot read time zone \"%s\" in %s", name, folder);
    }
}

int zone_open(const char *name, struct zone **ret, struct error *err)
{
    if (word_is(slice_of(name), SLICE("utc")) || word_is(slice_of(name), SLICE("z"))) {
        *ret = NULL;
        return 0;
    }
    if (is_sign(name[0]))
        return open_fixed(name, ret, err);
    if (!stays_in_folder(name))
        return error_usage(err, "time zone \"%s\" is not the name of a zone; " NAME_REMEDY, name);
    return open_named(name, ret, err);
}

void zone_free(struct zone *zone)
{
    free(zone);
}

static struct zone_period period_at(const struct zone *zone, int64_t utc_seconds)
{
    size_t passed = 0, limit = zone->count;

    while (passed < limit) {
        const size_t middle = passed + (limit - passed) / 2;

        if (zone->transitions[middle].at <= utc_seconds)
            passed = middle + 1;
        else
            limit = middle;
    }
    if (passed == zone->count && zone->has_rule)
        return zone_rule_period(&zone->rule, utc_seconds);
    return (struct zone_period){
        .offset = passed > 0 ? zone->transitions[passed - 1].offset : zone->initial,
        .end = passed < zone->count ? zone->transitions[passed].at : INT64_MAX,
    };
}

static int64_t clamp_to_calendar(int64_t seconds)
{
    return MAX(-CIVIL_SECONDS_MAX, MIN(seconds, CIVIL_SECONDS_MAX));
}

struct zone_offset zone_offset_at(const struct zone *zone, int64_t utc_seconds)
{
    if (!zone)
        return (struct zone_offset){0, "UTC"};
    return period_at(zone, clamp_to_calendar(utc_seconds)).offset;
}

int64_t zone_to_utc(const struct zone *zone, int64_t wall_seconds)
{
    if (!zone)
        return wall_seconds;

    /* Walks forward from a time that is surely too early, to the first period that holds the answer. */
    const int64_t wall = clamp_to_calendar(wall_seconds);
    struct zone_period period = period_at(zone, wall - ZONE_OFFSET_MAX);

    while (wall - period.offset.seconds >= period.end) {
        const struct zone_period next = period_at(zone, period.end);

        if (wall - next.offset.seconds < period.end)
            break; /* The clocks jumped over this time. */
        period = next;
    }
    return wall - period.offset.seconds;
}

/* Shortens the step until it divides the value. */
static int64_t fit_step(int64_t step, int64_t value)
{
    while (value % step != 0)
        step = step == DAY_SECONDS ? HOUR_SECONDS : step / 60;
    return step;
}

int64_t zone_step(const struct zone *zone)
{
    if (!zone)
        return DAY_SECONDS;

    const struct zone_rule *rule = &zone->rule;
    int64_t step = fit_step(DAY_SECONDS, zone->initial.seconds);

    for (size_t i = 0; i < zone->count; i++)
        step = fit_step(fit_step(step, zone->transitions[i].at), zone->transitions[i].offset.seconds);
    /* What a zone's rule does not use is zero. */
    step = fit_step(fit_step(step, rule->standard.offset), rule->standard.start.time);
    return fit_step(fit_step(step, rule->daylight.offset), rule->daylight.start.time);
}
