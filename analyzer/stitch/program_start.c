#include "analyzer/stitch/program_start.h"

#include "analyzer/objects/object.h"
#include "analyzer/unwind/unwind_info.h"
#include "formats/elf/image.h"

enum {
    /* The loader's outermost frame and the program's both lie within so many bytes under the stack
     * pointer that the kernel gave the process. */
    ENTRY_FRAME_SIZE = 32
};

static bool find_entry(struct unwind_info *program, struct range *entry)
{
    const struct elf_image *image = program ? object_image(program->object) : NULL;
    return image && image->has_interpreter && unwind_info_code(program) &&
           unwind_info_function_at(program, image->entry, entry);
}

/* _start passes main's address to __libc_start_main, so a stripped program shows it too. */
static bool is_main(struct site *site, struct range entry)
{
    static const char *const names[] = {"main", NULL};
    struct range function;
    if (!unwind_info_function_at(site->info, site_instruction(site), &function))
        return false;
    uint64_t passed = code_last_formed_function(unwind_info_code(site->info), entry);
    return passed == function.start || unwind_info_function_is(site->info, function.start, names);
}

/* glibc runs exit(main(...)): in __libc_start_main itself, or since version 2.34 in a callee. */
struct start_search {
    struct code *code;
    uint64_t exit;
    uint64_t calls_main;  /* The return address of the call of main. */
    uint64_t calls_inner; /* That of the call of the function which holds it. */
};

static void find_call_of_main(void *sink, uint64_t target, uint64_t return_address)
{
    struct start_search *search = sink;
    uint64_t before = target == search->exit ? code_last_call(search->code, return_address - 1) : 0;
    if (before && code_call_before(search->code, before).kind == CALL_INDIRECT)
        search->calls_main = before;
}

static void search_callee(void *sink, uint64_t target, uint64_t return_address)
{
    struct start_search *search = sink;
    if (search->calls_main)
        return;
    code_each_callee(search->code, target, CALLEES_CALLED, find_call_of_main, search);
    search->calls_inner = return_address;
}

static bool add_caller(struct bridge *bridge, struct site *call, uint64_t *sp)
{
    uint64_t size = frame_size_at_call(call);
    *sp += size;
    bridge->callers[bridge->count++] = (struct known_frame){.site = call, .cfa = *sp};
    return size;
}

static struct bridge callers_in(struct call_sites *sites, struct unwind_info *libc, uint64_t sp)
{
    struct bridge bridge = {0};
    uint64_t start = call_sites_export(sites, libc, "__libc_start_main");
    struct start_search search = {.code = unwind_info_code(libc)};
    if (!start || !(search.exit = call_sites_export(sites, libc, "exit")))
        return bridge;
    code_each_callee(search.code, start, CALLEES_CALLED, find_call_of_main, &search);
    code_each_callee(search.code, start, CALLEES_CALLED, search_callee, &search);
    if (!search.calls_main ||
        !add_caller(&bridge, site_at(libc, search.calls_main, SITE_RETURN), &sp) ||
        (search.calls_inner &&
         !add_caller(&bridge, site_at(libc, search.calls_inner, SITE_RETURN), &sp)))
        return (struct bridge){0};
    return bridge;
}

static void find_start_call(void *sink, uint64_t target, uint64_t return_address)
{
    (void)target;
    uint64_t *first = sink;
    *first = *first ?: return_address;
}

/* The entry point calls __libc_start_main through the PLT, and may then call abort, or it calls
 * through the GOT. */
static struct site *entry_call(struct unwind_info *program, struct range entry)
{
    uint64_t call = 0;
    code_each_callee(unwind_info_code(program), entry.start, CALLEES_CALLED, find_start_call,
                     &call);
    if (!call || !code_is_stub(unwind_info_code(program),
                               code_call_before(unwind_info_code(program), call).target))
        call = code_last_call(unwind_info_code(program), entry.end - 1);
    return call ? site_at(program, call, SITE_RETURN) : NULL;
}

static struct bridge start_frames(struct bridge_query *query, struct range entry, uint64_t main_cfa)
{
    struct site *outermost = entry_call(query->program, entry);
    for (size_t i = 0; outermost && i < query->index->objects.count; i++) {
        struct unwind_info *object = query->index->objects.items[i];
        struct bridge bridge = {0};
        if (info_is_libc(object))
            bridge = callers_in(&query->code->call_sites, object, main_cfa);
        if (!bridge.count)
            continue;
        site_rule(outermost);
        bridge.callers[bridge.count++] = (struct known_frame){.site = outermost, .is_last = true};
        return bridge;
    }
    return (struct bridge){0};
}

struct bridge callers_of_main(struct bridge_query *query, const struct known_frame *frame)
{
    struct range entry;
    if (frame->site->info != query->program || !find_entry(query->program, &entry) ||
        !is_main(frame->site, entry))
        return (struct bridge){0};
    return start_frames(query, entry, frame->cfa);
}

struct known_frame frame_of_main(struct bridge_query *query)
{
    struct range entry;
    struct unwind_info *program = query->program;
    if (!query->thread.is_first || !find_entry(program, &entry))
        return (struct known_frame){0};
    uint64_t address = code_last_formed_function(unwind_info_code(program), entry);
    struct bridge above = start_frames(query, entry, 0);
    if (!address || !above.count)
        return (struct known_frame){0};
    uint64_t start_sp = query->thread.top;
    if (query->thread.top_object != program)
        start_sp -= unwind_info_arch(program)->start_frame_size;
    struct site *site = site_at(program, address, SITE_FUNCTION);
    site_rule(site);
    return (struct known_frame){.site = site, .cfa = start_sp - above.callers[above.count - 2].cfa};
}

bool bridge_ends_at_top(const struct bridge_query *query, const struct bridge *bridge)
{
    return bridge->count > 1 && query->thread.top &&
           bridge->callers[bridge->count - 2].cfa + ENTRY_FRAME_SIZE - query->thread.top <=
               2ULL * ENTRY_FRAME_SIZE;
}
