#include "kafka/prefetch.h"

/* One that is not set is empty. */
static void read_setting(rd_kafka_t *handle, const char *name, struct buf *out)
{
    size_t size = 0;

    if (rd.rd_kafka_conf_get(rd.rd_kafka_conf(handle), name, NULL, &size) == RD_KAFKA_CONF_OK &&
        buf_reserve(out, size) &&
        rd.rd_kafka_conf_get(rd.rd_kafka_conf(handle), name, out->ptr, &size) == RD_KAFKA_CONF_OK)
        out->len = strlen(out->ptr);
    (void)buf_text(out);
}

int prefetch_init(struct prefetch *p, rd_kafka_t *handle, struct error *err)
{
    p->handle = handle;
    read_setting(handle, "sasl.username", &p->user);
    read_setting(handle, "sasl.password", &p->password);
    return p->user.failed || p->password.failed ? error_memory(err) : 0;
}

void prefetch_done(struct prefetch *p)
{
    buf_done(&p->user);
    buf_done(&p->password);
}

void prefetch_wake(struct prefetch *p)
{
    /* It fails only for a NULL. */
    if (p->taken > 0)
        (void)rd.rd_kafka_sasl_set_credentials(p->handle, buf_text(&p->user), buf_text(&p->password));
    p->taken = 0;
}
