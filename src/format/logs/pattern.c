#include "format/logs/pattern.h"

#define QUOTED(name) "\"(?<" name ">[^\"\\\\]*+(?:\\\\.[^\"\\\\]*+)*+)\""

#define COMBINED \
    "^(?<client>[^ ]++) (?<ident>[^ ]++) (?<user>[^ ]++(?: [^ []++)*+) \\[(?<time>[^]]++)\\] " \
    "\"(?:(?<method>[A-Z]++) (?<path>[^ \"\\\\]*+(?:\\\\.[^ \"\\\\]*+)*+)(?: (?<protocol>[^ \"]++))?\"|" \
    "(?<path>[^\"\\\\]*+(?:\\\\.[^\"\\\\]*+)*+)\") (?<status>[^ ]++) (?<size>[^ ]++)" \
    "(?: " QUOTED("referer") " " QUOTED("agent") ")? *$"

/* As in files too, where there is no priority, and where rsyslog writes the time as RFC 3339. */
#define RFC3164 \
    "^(?:<(?<priority>\\d{1,3})>)?(?<time>[A-Z][a-z]{2} [ \\d]?\\d " \
    "\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?|\\d{4}-\\d\\d-\\d\\dT[^ ]++) " \
    "(?<host>[^ ]++) (?:(?<app>[^ :[]++)(?:\\[(?<pid>[^]]*+)\\])?: ?)?(?<message>.*)$"

#define NIL_OR(name) "(?:-|(?<" name ">[^ ]++))"
#define RFC5424 \
    "^<(?<priority>\\d{1,3})>1 " NIL_OR("time") " " NIL_OR("host") " " NIL_OR("app") " " NIL_OR("pid") " " NIL_OR( \
        "msgid") " (?:-|(?<data>(?:\\[(?:[^]\"]++|\"(?:[^\"\\\\]++|\\\\.)*+\")*+\\])++))(?: " \
                 "(?:\\xef\\xbb\\xbf)?(?<message>.*))?$"

int pattern_open(const char *text, struct regex **ret, struct error *err)
{
    static const struct {
        const char *name;
        const char *pattern;
    } built_in[] = {
        {"combined", COMBINED}, {"rfc3164", RFC3164}, {"rfc5424", RFC5424}, {"syslog", RFC5424 "|" RFC3164}};
    const struct regex_group *groups;

    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        if (strcasecmp(text, built_in[i].name) == 0)
            return regex_new(built_in[i].pattern, REGEX_FOR_FIELDS_BY_BYTES, "pattern", ret, err);
    }
    if (regex_new(text, REGEX_FOR_FIELDS, "pattern", ret, err) < 0)
        return error_code(err);
    if (regex_groups(*ret, &groups) == 0)
        return error_usage(
            err,
            "--pattern names no field; write a group as (?<name>...), or choose combined, syslog, rfc3164 or rfc5424");
    return 0;
}
