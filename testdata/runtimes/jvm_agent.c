/* A JVMTI agent that writes jit-PID.dump into the current folder, as perf's libperf-jvmti.so does.
 * Debian does not ship that one. */
#include <fcntl.h>
#include <jvmti.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static FILE *dump;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t count;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
    pthread_mutex_lock(&lock);
    struct {
        uint32_t type, size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t vma, address, code_size, index;
    } load = {0,
              sizeof load + strlen(name) + 1 + size,
              now(),
              getpid(),
              getpid(),
              (uintptr_t)code,
              (uintptr_t)code,
              size,
              ++count};
    fwrite(&load, sizeof load, 1, dump);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(code, size, 1, dump);
    fflush(dump);
    pthread_mutex_unlock(&lock);
}

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code,
                              jint map_length, const jvmtiAddrLocationMap *map, const void *info)
{
    jclass holder;
    char *class_name, *name, *signature, whole[4096];
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &holder) ||
        (*jvmti)->GetClassSignature(jvmti, holder, &class_name, NULL) ||
        (*jvmti)->GetMethodName(jvmti, method, &name, &signature, NULL))
        return;
    snprintf(whole, sizeof whole, "%s%s%s", class_name, name, signature);
    on_stub(jvmti, whole, code, size);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = fopen(path, "w+");
    /* This mapping is how perf learns of the file. */
    if (!dump ||
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return JNI_ERR;
    struct {
        uint32_t magic, version, size, machine, padding, pid;
        uint64_t time, flags;
    } header = {0x4a695444, 1, sizeof header, 62, 0, getpid(), now(), 0};
    fwrite(&header, sizeof header, 1, dump);

    jvmtiEnv *jvmti;
    jvmtiCapabilities capabilities = {.can_generate_compiled_method_load_events = 1};
    jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = on_method,
                                     .DynamicCodeGenerated = on_stub};
    return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1) ||
           (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                                              NULL) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE,
                                              JVMTI_EVENT_DYNAMIC_CODE_GENERATED, NULL);
}
