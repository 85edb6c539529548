#include "analyzer/unwind/dump/runtime_step.h"

#include "analyzer/unwind/dump/fallback.h"
#include "analyzer/unwind/dump/luajit_trace.h"
#include "analyzer/unwind/dump/rule_step.h"
#include "analyzer/unwind/dump/step.h"
#include "analyzer/unwind/rules/frame_record.h"
#include "analyzer/unwind/runtimes/runtimes.h"
#include "analyzer/unwind/unwind_info.h"

struct runtime_frame {
    const struct dump_walk *walk;
    struct walk_position *at;
    struct runtime_code code;
};

static bool is_generated(const struct site *site)
{
    return site->info->object->kind == OBJECT_JIT;
}

/* V8's map also lists the builtins in its executable, which helps where that is stripped. It gives
 * their addresses as first loaded, although the process may run a second mapping of them. */
static struct runtime_code runtime_at(const struct dump_walk *walk, struct site *site,
                                      uint64_t address)
{
    if (!is_generated(site) && (!walk->generated || site_rule(site)->trust == TRUST_EXACT))
        return (struct runtime_code){.role = CODE_FOREIGN};
    struct runtime_code code = evidence_runtime(walk->evidence, site);
    if (code.runtime || is_generated(site))
        return code;
    struct object *generated = walk->generated->object;
    struct generated_function function;
    if (generated_function_at(generated, instruction_address(address, site->role == SITE_RETURN),
                              &function) ||
        generated_function_at(generated, site_instruction(site), &function))
        return runtime_of_generated(function.name);
    return code;
}

static bool is_listed(const struct site *site)
{
    struct range function;
    return unwind_info_function_at(site->info, site_instruction(site), &function);
}

/* Executable memory also holds a compiler's data. Where functions are listed, only addresses within
 * them count. */
static bool is_return_address(const struct frame_query *query, uint64_t word, enum code_role *role)
{
    const struct runtime_frame *frame = query->context;
    uint64_t address = word & query->dump->arch->code_mask;
    struct site *site = locator_site(frame->walk->locator, address, SITE_RETURN);
    if (!site)
        return false;
    if (is_generated(site) ? !is_listed(site) && is_listed(frame->at->site)
                           : !site_is_return_address(site) || site_is_entry_stub(site))
        return false;
    struct runtime_code code = runtime_at(frame->walk, site, address);
    *role = code.runtime == frame->code.runtime ? code.role : CODE_FOREIGN;
    return true;
}

/* Each frame in between would have left a return address there. So do earlier calls, in slots that
 * the frame has not written, which is why such an address is never taken as a caller. */
static bool has_return_address_between(const struct frame_query *query)
{
    const struct stack_dump *dump = query->dump;
    uint64_t end = min_u64(query->fp, dump->start + dump->bytes.size);
    enum code_role role;
    for (uint64_t at = query->sp; at < end; at += dump->arch->word_size)
        if (is_return_address(query, stack_word(dump, at), &role))
            return true;
    return false;
}

/* Until a function has saved the link register, that holds its caller, and the record is older. */
static bool link_is_other_caller(const struct runtime_frame *frame, const struct frame_query *query)
{
    const struct arch *arch = query->dump->arch;
    const struct registers *registers = &frame->at->registers;
    if (query->in_call || !register_is_known(registers, arch->link_slot))
        return false;
    uint64_t link = registers->values[arch->link_slot] & arch->code_mask;
    struct site *site = locator_site(frame->walk->locator, link, SITE_RETURN);
    struct unwind_rule rule;
    struct registers caller = *registers;
    uint64_t cfa;
    return site && !evidence_same_function(site, frame->at->site) &&
           frame_record_rule(arch, &rule) &&
           (step_to_caller(&rule, query->dump, &caller, &cfa) != STEP_OK ||
            caller.values[SLOT_PC] != link);
}

static struct frame_query query_of(const struct runtime_frame *frame)
{
    const struct walk_position *at = frame->at;
    const struct stack_dump *dump = &frame->walk->dump;
    unsigned fp_slot = dump->arch->fp_slot;
    struct generated_function function = {0};
    if (is_generated(at->site))
        generated_function_at(at->site->info->object, site_instruction(at->site), &function);
    return (struct frame_query){
        .dump = dump,
        .sp = max_u64(at->min_sp, dump->start),
        .fp = register_is_known(&at->registers, fp_slot) ? at->registers.values[fp_slot] : 0,
        .in_call = at->site->role == SITE_RETURN,
        .role = frame->code.role,
        .name = function.name,
        .offset = at->site->function_offset,
        .compiler_keeps_records = at->compiler_keeps_records,
        .is_return_address = is_return_address,
        .context = frame,
    };
}

static bool find_frameless_rule(const struct runtime_frame *frame, struct unwind_rule *rule)
{
    const struct runtime *runtime = frame->code.runtime;
    const struct arch *arch = frame->walk->dump.arch;
    if (!runtime || !runtime->is_frameless || arch->link_slot != NO_SLOT ||
        frame->at->site->role == SITE_RETURN)
        return false;
    struct frame_query query = query_of(frame);
    unsigned offset;
    if (!runtime->is_frameless(&query, &offset))
        return false;
    rule_init(rule, METHOD_ANALYZED, TRUST_CHECKED);
    rule->cfa = (struct value_rule){.kind = VALUE_REGISTER,
                                    .base = arch->sp_slot,
                                    .offset = (int32_t)(offset + arch->word_size)};
    rule->return_slot = SLOT_PC;
    rule_save(rule, (struct value_rule){
                        .slot = SLOT_PC, .kind = VALUE_AT_CFA, .offset = -arch->word_size});
    return true;
}

static enum record_owner find_owner(const struct runtime_frame *frame, struct unwind_rule *rule)
{
    struct frame_query query = query_of(frame);
    const struct runtime *runtime = frame->code.runtime;
    enum record_owner owner =
        runtime && runtime->record_owner ? runtime->record_owner(&query, rule) : OWNER_UNDECIDED;
    if (owner == OWNER_UNDECIDED)
        owner = has_return_address_between(&query) ? OWNER_FURTHER_OUT : OWNER_THIS_FRAME;
    return owner == OWNER_THIS_FRAME && link_is_other_caller(frame, &query) ? OWNER_FURTHER_OUT
                                                                            : owner;
}

/* The script function of the interpreter frame at the frame pointer, or NULL. */
static struct site *script_site(const struct runtime_frame *frame)
{
    const struct dump_walk *walk = frame->walk;
    const struct runtime *runtime = frame->code.runtime;
    uint64_t address, fp = frame->at->registers.values[walk->dump.arch->fp_slot];
    if (!walk->generated || !runtime->script_function ||
        !runtime->script_function(&walk->dump, fp, walk->generated->object, &address))
        return NULL;
    /* One site stands for all calls that the function makes. */
    return site_at(walk->generated, address + 1, SITE_RETURN);
}

/* Shows an interpreter frame as its script function, and a return barrier as a gap. A sampled
 * address always stays the leaf. */
static void show_owner(const struct runtime_frame *frame, enum record_owner owner,
                       struct trace *trace)
{
    bool is_interpreter = frame->code.role == CODE_INTERPRETER;
    if (owner == OWNER_THIS_FRAME && is_interpreter && frame->at->site->role == SITE_RETURN) {
        VECTOR_LAST(&trace->frames).site = script_site(frame) ?: frame->at->site;
    } else if (frame->code.role == CODE_RETURN_BARRIER) {
        const struct trace_frame *last = &VECTOR_LAST(&trace->frames);
        if (trace->frames.count > 1 && last[-1].site && is_generated(last[-1].site))
            trace->frames.count--;
        if (!VECTOR_LAST(&trace->frames).gap)
            trace_skip(trace, CAUSE_VIRTUAL_THREAD);
    } else if (owner == OWNER_INTERPRETER) {
        struct site *script = script_site(frame);
        if (script)
            trace_add(trace, script, METHOD_FRAME_POINTER);
        else if (!is_interpreter)
            trace_skip(trace, CAUSE_NO_UNWIND_INFO);
    }
}

/* Whether the last frame and its callee are both compiled code. The wrapper of a native method has
 * a method's name, and a frame record whatever the compiler does, but never such a callee. */
static bool calls_compiled_code(const struct runtime_frame *frame, const struct trace *trace)
{
    const struct trace_frame *last = &VECTOR_LAST(&trace->frames);
    return frame->code.role == CODE_COMPILED && trace->frames.count > 1 && !last[-1].gap &&
           last[-1].site && is_generated(last[-1].site) && is_listed(frame->at->site) &&
           evidence_runtime(frame->walk->evidence, last[-1].site).role == CODE_COMPILED;
}

static enum step_result step_by_frame_pointer(const struct runtime_frame *frame,
                                              struct trace *trace)
{
    const struct dump_walk *walk = frame->walk;
    struct walk_position *at = frame->at;
    const struct arch *arch = walk->dump.arch;
    struct unwind_rule rule;
    if (!frame_record_rule(arch, &rule) || !may_point_at_record(arch, at))
        return step_by_link_register(walk, at, trace) ? STEPPED : NO_RULE;

    enum record_owner owner = find_owner(frame, &rule);
    if (owner == OWNER_FURTHER_OUT && step_by_link_register(walk, at, trace))
        return STEPPED;
    show_owner(frame, owner, trace);
    struct registers registers = at->registers;
    uint64_t cfa = 0;
    enum step_status status = step_to_caller(&rule, &walk->dump, &registers, &cfa);
    if (status == STEP_ABOVE_DUMP && owner != OWNER_FURTHER_OUT) {
        trace->outcome.caller_sp = register_is_known(&registers, arch->sp_slot) ? cfa : 0;
        return OUT_OF_DUMP;
    }
    struct site *caller = status == STEP_OK && cfa > at->min_sp
                              ? locator_site(walk->locator, registers.values[SLOT_PC], SITE_RETURN)
                              : NULL;
    if (!site_is_return_address(caller))
        return NO_RULE;
    bool is_direct = owner == OWNER_INTERPRETER ||
                     (owner == OWNER_THIS_FRAME &&
                      evidence_reaches(walk->evidence, caller, at->site) != REACH_NO);
    if (!is_direct && !VECTOR_LAST(&trace->frames).gap)
        trace_skip(trace, CAUSE_NO_UNWIND_INFO);
    at->compiler_keeps_records |= is_direct && calls_compiled_code(frame, trace);
    move_to_record_caller(arch, caller, &registers, cfa, at, trace);
    return STEPPED;
}

bool step_in_runtime(const struct dump_walk *walk, struct walk_position *at, struct trace *trace,
                     enum step_result *result)
{
    const struct unwind_rule *rule = site_rule(at->site);
    struct runtime_frame frame = {
        .walk = walk, .at = at, .code = runtime_at(walk, at->site, at->registers.values[SLOT_PC])};
    if (!is_generated(at->site) && (!frame.code.runtime || !frame.code.runtime->record_owner))
        return false;
    if (!frame.code.runtime && at->site->info->process.runtime && !is_listed(at->site))
        frame.code = (struct runtime_code){.runtime = at->site->info->process.runtime,
                                           .role = CODE_COMPILED};
    struct unwind_rule frameless;
    if (find_frameless_rule(&frame, &frameless))
        rule = &frameless;
    /* An interpreter's frames go by the frame pointer, which also leads to their script functions.
     */
    if (rule_is_known(rule) && rule->method != METHOD_FRAME_POINTER &&
        (frame.code.role != CODE_INTERPRETER || rule == &frameless)) {
        struct walk_position before = *at;
        struct trace_outcome outcome = trace->outcome;
        *result = step_by_rule(walk, rule, at, trace);
        if (*result == STEPPED || *result == OUT_OF_DUMP)
            return true;
        *at = before;
        trace->outcome = outcome;
    }
    bool is_lua = !frame.code.runtime && step_out_of_luajit_trace(walk, at, trace);
    *result = is_lua ? STEPPED : step_by_frame_pointer(&frame, trace);
    return true;
}
