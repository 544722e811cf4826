#include "api/handles.h"

const char *tailrace_config_item(const tailrace_config *config, const char *name, size_t index)
{
    const struct option_row *option = NULL;
    struct error unused;

    if (option_find(name, "", &option, &unused) < 0 || (option->type != OPTION_TEXTS && option->type != OPTION_NAMES))
        return NULL;

    const struct text_list *list = (const void *)((const char *)&config->settings + option->offset);
    return index < list->count ? list->items[index] : NULL;
}
