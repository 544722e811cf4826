/* The one part of the package that sees every record. It turns Python's objects into the arguments of
 * tailrace_sink_write() and tailrace_sink_put(), and makes those calls in batches, without the interpreter's lock.
 *
 * A record is copied as it is written, so the caller may change it afterwards. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/buf.h"
#include "tailrace.h"

#define BATCH_BYTES (64 * KIB)
#define BATCH_KEPT MIB

/* Lines or typed records, never both. Until it is sent, the pointers of a field are offsets into `bytes`. */
struct batch {
    struct buf bytes;
    struct buf fields; /* tailrace_field */
    struct buf counts; /* size_t: the fields of each record. */
};

struct writer {
    PyObject_HEAD tailrace_sink *sink; /* NULL once it is detached. */
    PyObject *as_dict;                 /* record -> dict, for other kinds of record. */
    PyObject *as_field;                /* value -> (tailrace_type, plain value), for other kinds of value. */
    PyObject *fail;                    /* Raises the sink's error, given the status. */
    int allows_breaks;
    /* Whether the sink has been seen to take bytes, and typed records. Until then each is sent at once, so that a
     * refusal is raised by the call that earned it. */
    bool takes[2];
    tailrace_status unraised;
    struct batch spare; /* Room for reading one record. */
    struct batch filling;
    struct batch sending; /* Belongs to whoever holds `turn`. */
    PyThread_type_lock turn;
};

static tailrace_status send_batch(tailrace_sink *sink, const struct batch *batch)
{
    tailrace_field *field = BUF_ITEMS(&batch->fields, tailrace_field);
    tailrace_status status = TAILRACE_OK;

    if (batch->counts.len == 0)
        return batch->bytes.len > 0 ? tailrace_sink_write(sink, batch->bytes.ptr, batch->bytes.len) : TAILRACE_OK;
    for (size_t i = 0; i < BUF_COUNT(&batch->fields, tailrace_field); i++) {
        field[i].name = batch->bytes.ptr + (uintptr_t)field[i].name;
        if (field[i].type >= TAILRACE_TEXT)
            field[i].as.bytes.data = batch->bytes.ptr + (uintptr_t)field[i].as.bytes.data;
    }
    /* A refusal is of one record only. */
    for (size_t i = 0; status != TAILRACE_FAILED && i < BUF_COUNT(&batch->counts, size_t); i++) {
        const tailrace_status put = tailrace_sink_put(sink, field, BUF_ITEMS(&batch->counts, size_t)[i]);

        status = put == TAILRACE_OK ? status : put;
        field += BUF_ITEMS(&batch->counts, size_t)[i];
    }
    return status;
}

static void take_turn(struct writer *w)
{
    if (PyThread_acquire_lock(w->turn, NOWAIT_LOCK))
        return;

    PyThreadState *state = PyEval_SaveThread();
    (void)PyThread_acquire_lock(w->turn, WAIT_LOCK);
    PyEval_RestoreThread(state);
}

static int check_open(const struct writer *w)
{
    if (!w->sink)
        PyErr_SetString(PyExc_ValueError, "the sink is closed");
    return w->sink ? 0 : -1;
}

/* With `detach`, no record is taken after those that it sends. */
static void send_filling(struct writer *w, bool detach)
{
    take_turn(w);

    const struct batch empty = w->sending;
    tailrace_sink *sink = w->sink;
    const bool typed = w->filling.counts.len > 0;
    const bool has_records = typed || w->filling.bytes.len > 0;
    w->sending = w->filling;
    w->filling = empty;
    w->sink = detach ? NULL : sink;

    PyThreadState *state = PyEval_SaveThread();
    const tailrace_status status = sink ? send_batch(sink, &w->sending) : TAILRACE_OK;
    buf_recycle(&w->sending.bytes, BATCH_KEPT);
    w->sending.fields.len = w->sending.counts.len = 0;
    PyEval_RestoreThread(state);
    w->takes[typed] |= has_records && status == TAILRACE_OK;
    w->unraised = status == TAILRACE_OK ? w->unraised : status;
    PyThread_release_lock(w->turn);
}

static int flush(struct writer *w, bool detach)
{
    send_filling(w, detach);

    const tailrace_status status = w->unraised;
    w->unraised = TAILRACE_OK;
    if (status == TAILRACE_OK)
        return 0;
    Py_XDECREF(PyObject_CallFunction(w->fail, "i", (int)status));
    return -1;
}

/* Other threads go on during a flush, so look again after it. */
static int make_way(struct writer *w, bool typed)
{
    while (w->sink && (typed ? w->filling.bytes.len > 0 && w->filling.counts.len == 0 : w->filling.counts.len > 0)) {
        if (flush(w, false) < 0)
            return -1;
    }
    return check_open(w);
}

static int slice_of_object(PyObject *object, struct slice *ret)
{
    Py_ssize_t len = 0;
    char *bytes = NULL;

    if (PyUnicode_Check(object))
        ret->ptr = PyUnicode_AsUTF8AndSize(object, &len);
    else
        ret->ptr = PyBytes_AsStringAndSize(object, &bytes, &len) < 0 ? NULL : bytes;
    ret->len = (size_t)len;
    return ret->ptr ? 0 : -1;
}

static int add_bytes(struct writer *w, PyObject *object, bool is_line)
{
    struct slice text;

    if (slice_of_object(object, &text) < 0 || make_way(w, false) < 0)
        return -1;

    const char *line_end = is_line ? memchr(text.ptr, '\n', text.len) : NULL;
    if (line_end && line_end != text.ptr + text.len - 1 && !w->allows_breaks) {
        PyErr_SetString(PyExc_ValueError, "the text holds a line break, so it would become several records; write "
                                          "{'message': text} to keep it whole, or use write_bytes()");
        return -1;
    }
    if (!buf_reserve(&w->filling.bytes, text.len + 1)) {
        PyErr_NoMemory();
        return -1;
    }
    buf_add(&w->filling.bytes, text);
    if (is_line && (!line_end || text.ptr[text.len - 1] != '\n'))
        buf_add_char(&w->filling.bytes, '\n');
    return 0;
}

/* Returns where the copy begins. */
static const char *copy_in(struct batch *batch, struct slice text)
{
    const uintptr_t offset = batch->bytes.len;

    buf_add(&batch->bytes, text);
    buf_add_char(&batch->bytes, '\0');
    return (const char *)offset; // NOLINT(performance-no-int-to-ptr)
}

enum outcome {
    FAILED = -1,
    ADDED,
    NOT_PLAIN
};

/* Runs no Python code. A tuple is what as_field() made, if `converted`. */
static enum outcome read_value(struct batch *batch, PyObject *value, bool converted, tailrace_field *field)
{
    struct slice text;
    int overflow = 0;

    if (converted) {
        const tailrace_type type = (tailrace_type)PyLong_AsLong(PyTuple_GetItem(value, 0));
        const enum outcome outcome = read_value(batch, PyTuple_GetItem(value, 1), false, field);

        field->type = type;
        return outcome;
    }
    if (PyUnicode_CheckExact(value) || PyBytes_CheckExact(value)) {
        if (slice_of_object(value, &text) < 0)
            return FAILED;
        field->type = PyBytes_CheckExact(value) ? TAILRACE_BINARY : TAILRACE_TEXT;
        field->as.bytes = (tailrace_bytes){copy_in(batch, text), text.len};
    } else if (PyLong_CheckExact(value) || PyBool_Check(value)) {
        field->type = PyBool_Check(value) ? TAILRACE_BOOLEAN : TAILRACE_INTEGER;
        field->as.integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    } else if (PyFloat_CheckExact(value)) {
        field->type = TAILRACE_FLOAT;
        field->as.number = PyFloat_AsDouble(value);
    } else if (value != Py_None) {
        return NOT_PLAIN;
    }
    return overflow ? NOT_PLAIN : ADDED;
}

static int read_name(PyObject *key, struct slice *ret)
{
    if (PyUnicode_Check(key) && slice_of_object(key, ret) < 0)
        return -1;
    if (PyUnicode_Check(key) && !memchr(ret->ptr, '\0', ret->len))
        return 0;
    PyErr_SetString(PyExc_TypeError, "the names of a record's fields must be str, without NULs");
    return -1;
}

/* Python code could let another thread in, so a record is built apart and joins the batch in one step. */
static int read_fields(const struct writer *w, PyObject *record, struct batch *ret)
{
    PyObject *key = NULL;
    PyObject *value = NULL;
    struct slice name = {0};

    for (Py_ssize_t cursor = 0; PyDict_Next(record, &cursor, &key, &value);) {
        if (read_name(key, &name) < 0)
            return -1;

        tailrace_field field = {.name = copy_in(ret, name), .type = TAILRACE_NULL};
        enum outcome outcome = read_value(ret, value, false, &field);
        if (outcome == NOT_PLAIN) {
            Py_INCREF(value);

            PyObject *pair = PyObject_CallFunctionObjArgs(w->as_field, value, NULL);
            Py_DECREF(value);
            outcome = pair ? read_value(ret, pair, true, &field) : FAILED;
            Py_XDECREF(pair);
        }
        if (outcome == NOT_PLAIN)
            PyErr_SetString(PyExc_SystemError, "as_field() has returned no plain value");
        if (outcome != ADDED)
            return -1;
        BUF_PUSH(&ret->fields, field);
    }
    return 0;
}

static int join_batch(struct batch *batch, const struct batch *record)
{
    const size_t count = BUF_COUNT(&record->fields, tailrace_field);

    if (record->bytes.failed || record->fields.failed || !buf_reserve(&batch->bytes, record->bytes.len) ||
        !buf_reserve(&batch->fields, record->fields.len) || !buf_reserve(&batch->counts, sizeof(count))) {
        PyErr_NoMemory();
        return -1;
    }
    for (size_t i = 0; i < count; i++) {
        tailrace_field field = BUF_ITEMS(&record->fields, tailrace_field)[i];

        field.name += batch->bytes.len;
        if (field.type >= TAILRACE_TEXT)
            field.as.bytes.data = (const char *)field.as.bytes.data + batch->bytes.len;
        BUF_PUSH(&batch->fields, field);
    }
    buf_add(&batch->bytes, buf_slice(&record->bytes));
    BUF_PUSH(&batch->counts, count);
    return 0;
}

static void batch_done(struct batch *batch)
{
    buf_done(&batch->bytes);
    buf_done(&batch->fields);
    buf_done(&batch->counts);
}

static int add_dict(struct writer *w, PyObject *dict)
{
    struct batch record = w->spare;

    w->spare = (struct batch){0};

    const int r = read_fields(w, dict, &record) < 0 || make_way(w, true) < 0 ? -1 : join_batch(&w->filling, &record);
    batch_done(&w->spare);
    buf_recycle(&record.bytes, BATCH_KEPT);
    record.fields.len = 0;
    w->spare = record;
    return r;
}

static int add_record(struct writer *w, PyObject *record)
{
    if (PyUnicode_Check(record) || PyBytes_Check(record))
        return add_bytes(w, record, true);
    if (PyDict_CheckExact(record))
        return add_dict(w, record);

    PyObject *dict = PyObject_CallFunctionObjArgs(w->as_dict, record, NULL);
    const int r = dict ? add_dict(w, dict) : -1;
    Py_XDECREF(dict);
    return r;
}

static int flush_if_due(struct writer *w)
{
    const struct batch *batch = &w->filling;
    const bool has_room = batch->bytes.len + batch->fields.len + batch->counts.len < BATCH_BYTES;

    return has_room && w->takes[batch->counts.len > 0] && w->unraised == TAILRACE_OK ? 0 : flush(w, false);
}

static PyObject *none_unless_failed(int result)
{
    return result < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *writer_write(PyObject *self, PyObject *record)
{
    struct writer *w = (struct writer *)self;

    return none_unless_failed(add_record(w, record) < 0 ? -1 : flush_if_due(w));
}

static PyObject *writer_write_bytes(PyObject *self, PyObject *data)
{
    struct writer *w = (struct writer *)self;

    return none_unless_failed(add_bytes(w, data, false) < 0 ? -1 : flush_if_due(w));
}

static PyObject *writer_flush(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    return none_unless_failed(flush((struct writer *)self, false));
}

static PyObject *writer_send(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    send_filling((struct writer *)self, false);
    Py_RETURN_NONE;
}

static PyObject *writer_detach(PyObject *self, PyObject *Py_UNUSED(nothing))
{
    return none_unless_failed(flush((struct writer *)self, true));
}

static PyObject *writer_new(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    unsigned long long address = 0;
    PyObject *functions[3];
    int allows_breaks = 0;

    if (!PyArg_ParseTuple(arguments, "KpOOO", &address, &allows_breaks, &functions[0], &functions[1], &functions[2]))
        return NULL;

    struct writer *w = (struct writer *)PyType_GenericAlloc(type, 0);
    if (!w)
        return NULL;
    w->sink = (tailrace_sink *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
    w->allows_breaks = allows_breaks;
    w->as_dict = Py_NewRef(functions[0]);
    w->as_field = Py_NewRef(functions[1]);
    w->fail = Py_NewRef(functions[2]);
    w->turn = PyThread_allocate_lock();
    if (w->turn)
        return (PyObject *)w;
    Py_DECREF(w);
    return PyErr_NoMemory();
}

static void writer_free(PyObject *self)
{
    struct writer *w = (struct writer *)self;
    PyTypeObject *type = Py_TYPE(self);

    batch_done(&w->filling);
    batch_done(&w->sending);
    batch_done(&w->spare);
    if (w->turn)
        PyThread_free_lock(w->turn);
    Py_DECREF(w->as_dict);
    Py_DECREF(w->as_field);
    Py_DECREF(w->fail);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* _writer.pyi describes them. */
static PyMethodDef methods[] = {
    {"write", writer_write, METH_O, NULL},        {"write_bytes", writer_write_bytes, METH_O, NULL},
    {"flush", writer_flush, METH_NOARGS, NULL},   {"send", writer_send, METH_NOARGS, NULL},
    {"detach", writer_detach, METH_NOARGS, NULL}, {0},
};

PyMODINIT_FUNC PyInit__writer(void);

PyMODINIT_FUNC PyInit__writer(void)
{
    static PyType_Slot slots[] = {{Py_tp_new, writer_new}, {Py_tp_dealloc, writer_free}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"tailrace._writer.Writer", sizeof(struct writer), 0, Py_TPFLAGS_DEFAULT, slots};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tailrace._writer", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    PyObject *type = module ? PyType_FromSpec(&spec) : NULL;

    if (!type || PyModule_AddObjectRef(module, "Writer", type) < 0)
        Py_CLEAR(module);
    Py_XDECREF(type);
    return module;
}
