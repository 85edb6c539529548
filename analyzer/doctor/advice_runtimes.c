#include "analyzer/doctor/advice_runtimes.h"

#include <glob.h>

#include "analyzer/doctor/record_again.h"
#include "analyzer/objects/store.h"
#include "base/shell.h"
#include "base/text.h"

enum {
    FIRST_PYTHON_WITH_PERF = 312,
    FIRST_JAVA_WITH_MAP = 16,
    NOTABLE_SHARE = 10, /* One sample in this many. */
};

#define JAVA_MAP "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define JAVA_FRAME_POINTER "-XX:+PreserveFramePointer"

/* A program may embed its runtime as a library. */
static struct toolchain only_runtime_library(const struct diagnosis *diagnosis)
{
    struct toolchain found = {0};
    for (size_t i = 0; i < object_store_count(diagnosis->input.objects); i++) {
        const struct object *object = object_store_get(diagnosis->input.objects, i);
        struct toolchain toolchain = toolchain_of_path(object->path);
        if (!text_starts_with(object->name, "lib") || toolchain.language == LANGUAGE_C)
            continue;
        if (found.language != LANGUAGE_C && found.language != toolchain.language)
            return (struct toolchain){0};
        found = toolchain;
    }
    return found;
}

struct toolchain finding_toolchain(const struct advice *advice)
{
    struct object *object = advice->finding->stored;
    if (!object || object->kind != OBJECT_JIT)
        return toolchain_of(object);
    const union map_value *program = map_find(&advice->observations->jit_programs, object->index);
    struct toolchain own =
        toolchain_of_path(program ? ((struct object *)program->pointer)->path : "");
    struct toolchain library = only_runtime_library(advice->diagnosis);
    return own.language == LANGUAGE_C || (library.language == own.language && !own.version)
               ? library
               : own;
}

static const char *c_flags(const struct advice *advice)
{
    const struct profile *profile = advice->diagnosis->input.profile;
    const char *arch = profile_text(profile, profile->inputs.items[0].arch);
    if (text_starts_with(arch, "s390"))
        return "-fno-omit-frame-pointer -mbackchain";
    if (strstr(arch, "86") || strcmp(arch, "aarch64") == 0)
        return "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer";
    return "-fno-omit-frame-pointer";
}

bool fix_by_building(struct advice *advice, enum language language, const char *lead,
                     const char *end)
{
    const char *how = NULL;
    if (language == LANGUAGE_RUST)
        how = "-C force-frame-pointers=yes in RUSTFLAGS";
    else if (language == LANGUAGE_OCAML)
        how = "a compiler that was configured with --enable-frame-pointers";
    else if (language == LANGUAGE_C || language == LANGUAGE_PYTHON || language == LANGUAGE_PHP ||
             language == LANGUAGE_RUBY)
        how = c_flags(advice);
    if (!how)
        return false;
    AUTO_FREE char *text = mem_format("%s with %s%s", lead, how, end);
    fix_comment(advice, text);
    return true;
}

/* perf's agent for the JVM, as a flag, if this machine has one. Debian does not ship it. */
static char *java_agent_flag(void)
{
    glob_t found;
    CLEANUP(writer_free) struct writer flag = {0};
    if (glob("/usr/{lib,lib64,lib/linux-tools*,lib/linux-tools/*}/libperf-jvmti.so", GLOB_BRACE,
             NULL, &found) == 0) {
        AUTO_FREE char *word = mem_format("-agentpath:%s", found.gl_pathv[0]);
        write_pasteable(&flag, word);
    }
    globfree(&found);
    return flag.size ? mem_strdup(writer_text(&flag)) : NULL;
}

static void fix_java(struct advice *advice, const char *flags, const char *perf_option)
{
    AUTO_FREE char *variable = mem_format("JAVA_TOOL_OPTIONS='%s'", flags);
    fix_program(advice, "java", flags, variable, perf_option);
}

static bool has_found_names(const struct advice *advice)
{
    for (size_t i = 0; i < advice->status.step_count; i++)
        if (advice->status.steps[i].outcome == SEARCH_USED)
            return true;
    return false;
}

static void fix_java_names(struct advice *advice, unsigned version)
{
    AUTO_FREE char *agent = java_agent_flag();
    if (agent && !command_mentions(advice, "-agentpath")) {
        fix_comment(advice, "Have the agent of perf describe each compiled method:");
        fix_java(advice, agent, recorded_option(advice, "clockid") ? NULL : "-k mono");
    } else if (has_found_names(advice)) {
        say(advice,
            "A map that the JVM writes at one moment lacks the code that it had thrown away "
            "by then.");
        fix_comment(advice,
                    "Only a JVMTI agent that writes a jitdump, such as the one in the source "
                    "of perf, names that code.");
    } else if (version && version < FIRST_JAVA_WITH_MAP) {
        fix_comment(advice, "This Java cannot write a map. Use Java 17 or later, or a JVMTI agent "
                            "such as the one in the source of perf.");
    } else {
        fix_comment(advice, "Have the JVM write a map as it exits, and keep frame pointers:");
        fix_java(advice,
                 command_mentions(advice, JAVA_FRAME_POINTER) ? JAVA_MAP
                                                              : JAVA_MAP " " JAVA_FRAME_POINTER,
                 NULL);
    }
}

static const struct map_switch {
    enum language language;
    const char *program, *flag, *variable;
    const char *marks[2]; /* In a command line, either shows that the switch was given. */
} map_switches[] = {
    {LANGUAGE_NODE,
     "node?(js)",
     "--perf-basic-prof",
     "NODE_OPTIONS=--perf-basic-prof",
     {"--perf-basic-prof", "--perf-prof"}},
    {LANGUAGE_JAVA, .marks = {"DumpPerfMapAtExit", "perf-jvmti"}},
    {LANGUAGE_PYTHON, "python*", "-X perf", "PYTHONPERFSUPPORT=1", {"PYTHONPERFSUPPORT", "-X"}},
    {LANGUAGE_ERLANG, "erl", "+JPperf true", "ERL_FLAGS='+JPperf true'", {"+JPperf", "+JPperf"}},
    {LANGUAGE_DOTNET, NULL, NULL, "DOTNET_PerfMapEnabled=1", {"PerfMapEnabled", "PerfMapEnabled"}},
};

static const struct map_switch *map_switch_of(enum language language)
{
    for (size_t i = 0; i < COUNT_OF(map_switches); i++)
        if (map_switches[i].language == language)
            return &map_switches[i];
    return NULL;
}

static void fix_lost_map(struct advice *advice)
{
    say(advice,
        "The runtime was told to write its map, so that was removed, is on another machine, "
        "or was not written because the program was killed.");
    fix_comment(advice, is_archive(advice)
                            ? "Record again, and run reflame pack while the map is still in /tmp:"
                            : "Copy the map from /tmp of the recording machine to beside the "
                              "recording. Or record again, and keep /tmp as it is:");
    fix_record(advice, NULL, NULL);
}

static void fix_luajit(struct advice *advice)
{
    fix_comment(advice,
                "Only a build of LuaJIT with LUAJIT_USE_PERFTOOLS names its traces. Its own "
                "profiler, luajit -jp, shows the Lua functions.");
}

void fix_jit_names(struct advice *advice)
{
    struct toolchain toolchain = finding_toolchain(advice);
    const struct map_switch *found = map_switch_of(toolchain.language);
    bool is_on = found && (command_mentions(advice, found->marks[0]) ||
                           command_mentions(advice, found->marks[1]));
    if (is_on && !has_found_names(advice)) {
        fix_lost_map(advice);
    } else if (toolchain.language == LANGUAGE_JAVA) {
        fix_java_names(advice, toolchain.version);
    } else if (has_found_names(advice)) {
        fix_comment(advice, "The map that the runtime wrote does not cover this code, and no other "
                            "source names it.");
    } else if (toolchain.language == LANGUAGE_PYTHON) {
        fix_comment(advice, "If Python ran with -X perf, copy its map from /tmp of the recording "
                            "machine to beside the recording. Otherwise a library generated this "
                            "code, and nothing names it.");
    } else if (found) {
        fix_comment(advice, "Have the runtime write its map:");
        fix_program(advice, found->program, found->flag, found->variable, NULL);
    } else if (toolchain.language == LANGUAGE_LUAJIT) {
        fix_luajit(advice);
    } else if (toolchain.language == LANGUAGE_PHP) {
        fix_comment(advice, "PCRE compiles regular expressions, and cannot name them: pcre.jit=0 "
                            "turns that off. For compiled scripts, set opcache.jit_debug=16.");
    } else if (toolchain.language == LANGUAGE_RUBY) {
        fix_comment(advice, "From Ruby 3.3 on, --yjit-perf writes a map and keeps frame pointers.");
    } else {
        fix_comment(advice,
                    "This is no runtime that reflame knows. If the program can write a perf "
                    "map or a jitdump, turn that on. Libraries that compile regular "
                    "expressions cannot, and their code stays without names.");
    }
}

void fix_jit_stacks(struct advice *advice)
{
    enum language language = finding_toolchain(advice).language;
    bool has_chains = was_recorded_with(advice, "fp");
    if (language == LANGUAGE_JAVA && !command_mentions(advice, JAVA_FRAME_POINTER)) {
        fix_comment(advice, "Have the JVM keep frame pointers:");
        bool has_names = has_found_names(advice) || command_mentions(advice, "DumpPerfMapAtExit");
        fix_java(advice, has_names ? JAVA_FRAME_POINTER : JAVA_MAP " " JAVA_FRAME_POINTER, NULL);
    } else if (language != LANGUAGE_PYTHON && map_switch_of(language) && !has_found_names(advice)) {
        fix_comment(advice, "The names of this code also show which frames it has.");
        fix_jit_names(advice);
    } else if (has_chains && (language == LANGUAGE_PYTHON || language == LANGUAGE_NODE ||
                              language == LANGUAGE_LUAJIT)) {
        fix_comment(advice,
                    "Record stack dumps, which show the frames that the chain passes over:");
        fix_call_graph(advice, "dwarf");
    } else if (language == LANGUAGE_C || language == LANGUAGE_PHP || language == LANGUAGE_RUBY) {
        fix_comment(advice,
                    "No option of perf helps. The runtime would have to keep frame pointers "
                    "in this code, or to write a jitdump.");
    } else {
        fix_comment(advice, "Nothing more can be had: this is a stub of the runtime, or a function "
                            "that had not set up its frame yet.");
    }
}

const char *runtime_note(const struct diagnosis *diagnosis)
{
    const struct profile *profile = diagnosis->input.profile;
    AUTO_FREE uint64_t *leaves = count_leaves_by_object(profile);
    VECTOR_EACH (location, &profile->locations)
        if (location->kind == FRAME_JIT)
            return NULL;
    for (size_t i = 0; i < profile->objects.count; i++) {
        struct toolchain toolchain =
            toolchain_of_path(profile_text(profile, profile->objects.items[i].path));
        if (toolchain.language != LANGUAGE_PYTHON ||
            leaves[i] <= diagnosis->health.samples / NOTABLE_SHARE)
            continue;
        return toolchain.version && toolchain.version < FIRST_PYTHON_WITH_PERF
                   ? "The stacks show Python's interpreter and not the script's functions. Before "
                     "version 3.12, Python cannot name those for perf."
                   : "The stacks show Python's interpreter and not the script's functions. To see "
                     "those, run python -X perf, or set PYTHONPERFSUPPORT=1.";
    }
    return NULL;
}
