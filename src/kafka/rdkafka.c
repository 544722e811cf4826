#include "kafka/rdkafka.h"

struct rdkafka rd;

int rdkafka_load(struct error *err)
{
    static struct library library = {"librdkafka.so.1", "librdkafka1", RDKAFKA_CALLS(LIBRARY_NAME), &rd, false};

    return library_load(&library, err);
}
