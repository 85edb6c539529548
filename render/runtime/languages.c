/* The runtime's frames between two script frames are hidden whatever their names. So the lists of
 * plumbing need only hold what lies between a script frame and the native code that it calls, and
 * what is needed for inputs that name no objects. */
#include "render/runtime/languages.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define NO_NAMES ((const char *const[]){NULL})

/* clang-format off */
const struct language languages[LANGUAGE_COUNT] = {
    {
        /* CPython: Python/ceval.c, Objects/call.c, and the call slots of its types. */
        .files = NAMES("python", "python2*", "python3*", "libpython*"),
        .markers = NAMES("_PyEval_EvalFrameDefault"),
        .interpreters = NO_NAMES,
        .evaluators = NAMES("_PyEval_EvalFrameDefault", "_TAIL_CALL_*"),
        .plumbing = NAMES(
            "py_trampoline_evaluator", "_Py_trampoline_func_start", "_PyEval_*", "PyEval_Eval*",
            "_PyEvalFrame*", "_PyFrame_*", "PyObject_Call*", "_PyObject_Call*",
            "PyObject_Vectorcall*", "_PyObject_Vectorcall*", "_PyObject_FastCall*",
            "_PyObject_MakeTpCall", "PyVectorcall_Call", "_PyVectorcall_Call",
            "_PyFunction_Vectorcall", "PyCFunction_Call", "cfunction_call", "cfunction_vectorcall*",
            "method_vectorcall*", "_Py_VectorCall*", "_Py_Builtin*", "_PyCall*", "_Py_Call*",
            "object_vacall", "vectorcall_*", "call_method", "call_function", "do_call_core",
            "type_call", "type_vectorcall", "slot_*", "wrapperdescr_call", "wrapperdescr_raw_call",
            "wrap_*", "property_descr_get", "gen_send_ex*", "gen_iternext", "gen_send",
            "PyGen_am_send", "PyIter_Next", "PyIter_Send", "_Py_HandlePending", "check_periodics*",
            "Py_BytesMain", "Py_Main", "Py_RunMain", "pymain_main", "pymain_run_*", "_PyRun_*",
            "PyRun_*", "pyrun_file", "run_mod", "run_eval_code_obj"),
        .work = NAMES("gc_collect*", "_PyGC_Collect*", "PyGC_Collect", "_Py_RunGC", "deduce_unreachable"),
    },
    {
        /* V8: src/builtins/builtins-definitions.h. */
        .files = NAMES("node", "nodejs", "libnode.so*", "d8", "libv8*"),
        .markers = NAMES("Builtins_JSEntry", "Builtins_JSEntryTrampoline", "Builtin:JSEntry",
                         "Builtins_JSRunMicrotasksEntry", "Builtins_InterpreterEntryTrampoline"),
        .interpreters = NAMES("Builtins_InterpreterEntryTrampoline",
                              "Builtin:InterpreterEntryTrampoline"),
        .evaluators = NO_NAMES,
        .plumbing = NAMES(
            "Builtins_*Handler", "BytecodeHandler:*", "Handler:*", "Stub:*", "Builtins_Interpreter*",
            "Builtins_Baseline*", "Builtins_Call*", "Builtins_Construct*", "Builtins_JS*",
            "Builtins_CEntry*", "Builtins_Adaptor*", "Builtins_ArgumentsAdaptorTrampoline",
            "Builtins_CompileLazy", "Builtins_LoadIC*", "Builtins_StoreIC*", "Builtins_LoadGlobalIC*",
            "Builtins_KeyedLoadIC*", "Builtins_KeyedStoreIC*", "Builtins_DefineNamedOwnIC*",
            "Builtins_*_Baseline", "Builtins_*_WithFeedback", "Builtins_FunctionPrototypeCall",
            "Builtins_FunctionPrototypeApply", "Builtins_ReflectApply",
            "Builtins_ResumeGeneratorTrampoline", "Builtins_AsyncFunction*", "Builtins_RunMicrotasks*",
            "Builtins_PromiseFulfillReactionJob", "Builtins_PromiseRejectReactionJob",
            "v8::internal::(anonymous namespace)::Invoke*", "v8::internal::Execution::*",
            "v8::Function::Call", "v8::internal::Builtin_HandleApi*",
            "v8::internal::(anonymous namespace)::HandleApiCallHelper*",
            "v8::internal::FunctionCallbackArguments::Call*"),
        .work = NAMES("Builtins_*", "Builtin:*", "v8::internal::Heap::*", "v8::internal::Runtime_*"),
    },
    {
        /* HotSpot: the names that it gives to the code that it generates for itself. Its stub
         * routines hold both the call stub and intrinsics such as arraycopy, so they count as work,
         * which is hidden only where it leads to a Java method. */
        .files = NAMES("libjvm.so", "libjli.so"),
        .markers = NAMES("JavaCalls::call_helper"),
        .interpreters = NAMES("Interpreter"),
        .evaluators = NO_NAMES,
        .plumbing = NAMES(
            "call_stub", "I2C/C2I adapters*", "MethodHandles adapters", "vtable chunks",
            "vtable stub", "itable stub", "InlineCacheBuffer", "JavaCalls::*", "jni_invoke_*",
            "jni_Call*", "java.lang.Object java.lang.invoke.LambdaForm$*",
            "java.lang.invoke.LambdaForm$*", "java.lang.Object java.lang.invoke.Invokers$Holder.*",
            "java.lang.invoke.Invokers$Holder.*", "java.lang.invoke.DirectMethodHandle$Holder.*",
            "java.lang.Object java.lang.invoke.DirectMethodHandle$Holder.*"),
        .work = NAMES("StubRoutines*", "*Blob", "*_blob", "*_stub", "*_Java", "*_arraycopy",
                      "*_barrier_slow", "C1 Runtime *", "C2 Runtime *", "Shared Runtime *",
                      "resolve_*_call", "slow_subtype_check*", "* Runtime1 stub"),
    },
};
/* clang-format on */
