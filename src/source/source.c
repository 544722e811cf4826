#include "source/source.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "codec/charset.h"

int source_open(const struct source_config *config, struct source **ret, struct error *err)
{
    static int (*const kinds[])(const struct source_config *, struct source **, struct error *) = {
        caller_source_open,
        kafka_source_open,
        pipe_source_open,
        file_source_open,
    };
    int r = 0;

    for (size_t i = 0; r == 0 && i < COUNT_OF(kinds); i++)
        r = kinds[i](config, ret, err);
    return MIN(r, 0);
}

void source_close(struct source *source)
{
    if (source)
        source->ops->close(source);
}

void block_clear(struct block *block, struct input *input)
{
    *block = (struct block){.data = block->data, .before = block->before, .input = input};
    block->data.len = 0;
}

void input_name(struct input *input, const char *shown, size_t below, const struct source_config *config)
{
    const char *slash = strrchr(shown, '/');
    const struct slice name = slice_of(slash ? slash + 1 : shown);
    const struct name_parts parts = format_split_name(name);

    input->names = (struct source_names){
        .shown = shown, .path = slice_of(shown + below), .name = name, .stem = {name.ptr, parts.stem_len}};
    input->format = config->format ? config->format : parts.format ? parts.format : format_default();
    if (config->settings->as_text && !config->format && !format_is_among(input->format, "json xml"))
        input->format = format_default();
    input->preamble.options = config->format_options;
}

uint64_t source_encoding_hash(const struct source_config *config)
{
    return config->encoding ? hash_bytes(slice_of(config->encoding->name)) : 0;
}

void input_pack_place(const struct input *input, const struct position *position, struct buf *out)
{
    /* At offset 0 nothing has landed, and a reader may be filling in the preamble. */
    pack_number(out, position->offset);
    if (position->offset == 0)
        return;
    pack_number(out, position->lines);
    pack_number(out, position->head_hash);
    pack_number(out, position->tail_hash);
    pack_number(out, position->first_line_hash);
    pack_number(out, position->first_line_len);
    pack_number(out, position->unended);
    pack_number(out, position->unended == UNENDED_OVERSIZE ? position->cut_state : 0);
    pack_number(out, position->context);
    pack_number(out, position->encoding);
    pack_bytes(out, slice_of(input->format->name));
    pack_number(out, (unsigned char)input->preamble.line_end);
    pack_bytes(out, buf_slice(&input->preamble.state));
}

void input_unpack_place(struct input *input, struct position *ret, struct unpacker *u)
{
    *ret = (struct position){.offset = unpack_number(u)};
    if (ret->offset == 0)
        return;
    ret->lines = unpack_number(u);
    ret->head_hash = unpack_number(u);
    ret->tail_hash = unpack_number(u);
    ret->first_line_hash = unpack_number(u);
    ret->first_line_len = (uint32_t)unpack_number(u);
    ret->unended = (enum unended)unpack_number(u);
    ret->cut_state = unpack_number(u);
    ret->context = (uint32_t)unpack_number(u);
    ret->encoding = unpack_number(u);
    input->format = format_by_word(unpack_bytes(u));
    u->bad |= !input->format;
    input->preamble.line_end = (char)unpack_number(u);
    buf_add(&input->preamble.state, unpack_bytes(u));
}

bool standard_input_is_file(struct buf *path, struct file_facts *ret)
{
    struct file_facts named;

    return fs_stat(STDIN_FILENO, "", 0, ret) == 0 && S_ISREG(ret->mode) && ret->size > 0 &&
           lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 && fs_absolute_path("/proc/self/fd/0", path) == 0 &&
           fs_stat(AT_FDCWD, buf_text(path), 0, &named) == 0 && same_file(ret, &named);
}
