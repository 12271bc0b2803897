/* The probe's Mark in C: the same rule as marks.py, read from the interpreter's own frames.
 *
 * Python can see a frame only by making an object for it, which costs more than most calls do.
 * This is optional. hatch_build.py builds it where it can, for one version of CPython.
 */

#define Py_BUILD_CORE_MODULE
#include <Python.h>
#include <structmember.h>

#ifdef Py_GIL_DISABLED
#error "This relies on the global interpreter lock."
#endif

#if PY_VERSION_HEX >= 0x030E0000
#include <internal/pycore_interpframe.h>
#else
#include <internal/pycore_frame.h>
#endif

#if PY_VERSION_HEX >= 0x030D0000
#define RUNNING_FRAME(thread) ((thread)->current_frame)
#define CODE_OF(frame) _PyFrame_GetCode(frame)
#else
#define RUNNING_FRAME(thread) ((thread)->cframe->current_frame)
#define CODE_OF(frame) ((frame)->f_code)
#endif

#if PY_VERSION_HEX >= 0x030C0000
#define CALLS_LEFT(thread) ((thread)->py_recursion_remaining)
#else
#define CALLS_LEFT(thread) ((thread)->recursion_remaining)
#endif

typedef struct Mark {
    PyObject_HEAD
    PyObject *number;
    PyObject *report;
    PyObject *callers;        /* A set of marks, which keeps last_caller alive. */
    struct Mark *last_caller;
    int has_entered;          /* Whether it has started with no node beneath. */
} Mark;

static PyTypeObject MarkType;

static Mark *nearest_node(_PyInterpreterFrame *frame)
{
    for (; frame != NULL; frame = frame->previous) {
        if (_PyFrame_IsIncomplete(frame)) {
            continue;
        }
        PyObject *constants = CODE_OF(frame)->co_consts;
        Py_ssize_t count = PyTuple_GET_SIZE(constants);
        if (count > 0 && Py_IS_TYPE(PyTuple_GET_ITEM(constants, count - 1), &MarkType)) {
            return (Mark *)PyTuple_GET_ITEM(constants, count - 1);
        }
    }
    return NULL;
}

/* `-mark`, because an operator is the cheapest way from bytecode into C. */
static PyObject *enter(PyObject *object)
{
    Mark *self = (Mark *)object;
    _PyInterpreterFrame *body = RUNNING_FRAME(PyThreadState_Get());
    Mark *caller = body == NULL ? NULL : nearest_node(body->previous);
    if (caller == NULL && !self->has_entered) {
        self->has_entered = 1;
        return PyObject_CallMethod(self->report, "entry", "O", self->number);
    }
    if (caller == NULL || caller == self->last_caller) {
        Py_RETURN_NONE;
    }
    int is_known = PySet_Contains(self->callers, (PyObject *)caller);
    if (is_known < 0) {
        return NULL;
    }
    if (!is_known) {
        PyObject *written = PyObject_CallMethod(self->report, "edge", "OO", caller->number, self->number);
        if (written == NULL) {
            return NULL;
        }
        Py_DECREF(written);
        if (PySet_Add(self->callers, (PyObject *)caller) < 0) {
            return NULL;
        }
    }
    self->last_caller = caller;
    Py_RETURN_NONE;
}

static PyObject *forget(PyObject *object, PyObject *unused)
{
    Mark *self = (Mark *)object;
    self->last_caller = NULL;
    self->has_entered = 0;
    if (PySet_Clear(self->callers) < 0) {
        return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *make(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    PyObject *number, *report;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyLong_Type, &number, &report)) {
        return NULL;
    }
    Mark *self = (Mark *)type->tp_alloc(type, 0);
    if (self == NULL) {
        return NULL;
    }
    self->number = Py_NewRef(number);
    self->report = Py_NewRef(report);
    self->callers = PySet_New(NULL);
    if (self->callers == NULL) {
        Py_DECREF(self);
        return NULL;
    }
    return (PyObject *)self;
}

static void release(PyObject *object)
{
    Mark *self = (Mark *)object;
    Py_XDECREF(self->number);
    Py_XDECREF(self->report);
    Py_XDECREF(self->callers);
    Py_TYPE(object)->tp_free(object);
}

static PyNumberMethods operators = {.nb_negative = enter};
static PyMethodDef methods[] = {{"forget", forget, METH_NOARGS, NULL}, {NULL}};
static PyMemberDef members[] = {{"number", T_OBJECT_EX, offsetof(Mark, number), READONLY, NULL}, {NULL}};

static PyTypeObject MarkType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "compiled_mark.Mark",
    .tp_basicsize = sizeof(Mark),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = make,
    .tp_dealloc = release,
    .tp_as_number = &operators,
    .tp_methods = methods,
    .tp_members = members,
};

/* Like exec(), but as under plain Python no frame lies beneath the code, or counts toward its depth. */
static PyObject *exec_at_bottom(PyObject *module, PyObject *arguments)
{
    PyObject *code, *globals;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyCode_Type, &code, &PyDict_Type, &globals)) {
        return NULL;
    }
    PyThreadState *thread = PyThreadState_Get();
    _PyInterpreterFrame *ours = RUNNING_FRAME(thread), *bottom = ours;
    while (bottom != NULL && bottom->previous != NULL) {
        bottom = bottom->previous;
    }
    int depth = Py_GetRecursionLimit() - CALLS_LEFT(thread);
    /* Newer interpreters keep an invisible frame of their own at the bottom. */
    RUNNING_FRAME(thread) = bottom != NULL && _PyFrame_IsIncomplete(bottom) ? bottom : NULL;
    CALLS_LEFT(thread) += depth;
    PyObject *result = PyEval_EvalCode(code, globals, globals);
    CALLS_LEFT(thread) -= depth;
    RUNNING_FRAME(thread) = ours;
    return result;
}

static PyMethodDef functions[] = {{"exec_at_bottom", exec_at_bottom, METH_VARARGS, NULL}, {NULL}};
static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "compiled_mark", .m_size = -1, .m_methods = functions,
};

PyMODINIT_FUNC PyInit_compiled_mark(void)
{
    /* The layout of frames is private, and may differ even in a patch release. */
    if (Py_Version != PY_VERSION_HEX) {
        PyErr_SetString(PyExc_ImportError, "built for another release of Python");
        return NULL;
    }
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && PyModule_AddType(module, &MarkType) < 0) {
        Py_CLEAR(module);
    }
    return module;
}
