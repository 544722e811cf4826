#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

static bool find_functions(const struct library *library)
{
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    char *to = library->functions;

    for (const char *name = library->names; handle && *name; name += strlen(name) + 1) {
        void *function = dlsym(handle, name);

        if (!function)
            return false;
        to = mempcpy(to, (const void *)&function, sizeof(function));
    }
    return handle != NULL;
}

int library_load(struct library *library, struct error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (!library || library->loaded)
        return 0;
    pthread_mutex_lock(&lock);
    if (!library->loaded)
        library->loaded = find_functions(library);
    pthread_mutex_unlock(&lock);
    if (library->loaded)
        return 0;
    return err ? error_set(err, -ELIBACC, "cannot load %s; install the package %s", dlerror(), library->package)
               : -ELIBACC;
}
