#include "analyzer/unwind/unwinder.h"

#include "analyzer/unwind/chain.h"
#include "analyzer/unwind/dump/leaf.h"
#include "analyzer/unwind/dump/second_opinion.h"
#include "analyzer/unwind/dump/skid.h"
#include "analyzer/unwind/lbr.h"
#include "analyzer/unwind/sample_parts.h"
#include "analyzer/unwind/unwind_info.h"
#include "formats/perf/layout.h"

/* One sample, taken apart. */
struct sample_job {
    struct unwinder *unwinder;
    const struct surroundings *surroundings;
    const struct perf_event *event;
    struct perf_sample sample;
    struct chain_parts chain;
    const struct arch *arch; /* Of the user's code, or NULL. */
    struct registers registers;
    bool in_kernel;
};

void unwinder_forget_spaces(struct unwinder *unwinder)
{
    locator_use(&unwinder->user, NULL, 0);
    locator_use(&unwinder->kernel, NULL, 0);
}

void unwinder_free(struct unwinder *unwinder)
{
    evidence_free(&unwinder->evidence);
    free(unwinder->callers);
    trace_free(&unwinder->whole);
    trace_free(&unwinder->part);
    trace_free(&unwinder->spare);
}

/* Where the search for a sample's own site starts, if it lies in a mapping that was used lately. */
static _Atomic(struct site *) *first_probe(struct unwinder *unwinder,
                                           const struct perf_record *record)
{
    const struct perf_event *event = record->event;
    const uint8_t *ip = record->type == PERF_RECORD_SAMPLE
                            ? perf_record_field(record, &event->attr, PERF_SAMPLE_IP)
                            : NULL;
    uint64_t address = ip ? load_u64(ip, event->big_endian) : 0;
    bool in_kernel = perf_record_cpumode(record) == PERF_CPUMODE_KERNEL;
    const struct located_mapping *mapping =
        locator_recent(in_kernel ? &unwinder->kernel : &unwinder->user, address);
    return mapping ? site_table_first_probe(mapping->sites, address - mapping->bias) : NULL;
}

void unwinder_prefetch(struct unwinder *unwinder, const struct perf_record *second,
                       const struct perf_record *next)
{
    __builtin_prefetch(first_probe(unwinder, second));
    _Atomic(struct site *) *probe = first_probe(unwinder, next);
    if (probe)
        __builtin_prefetch(atomic_load_explicit(probe, memory_order_relaxed));
}

static const struct arch *arch_of_program(const struct address_space *space)
{
    enum {
        TRIED = 8 /* Each try searches for a file. The program or its loader is among the first. */
    };
    const struct mapping *mapping = address_space_from(space, 0);
    for (unsigned i = 0; mapping && i < TRIED; i++) {
        if (unwind_info_arch(mapping->info))
            return unwind_info_arch(mapping->info);
        mapping = address_space_from(space, mapping->range.end);
    }
    return NULL;
}

/* A recording whose perf was killed does not name its machine, and one made under `setarch` names
 * another. The program's own header then tells. */
static const struct arch *user_arch(const struct sample_job *job)
{
    const struct arch *kernel = job->surroundings->arch;
    unsigned abi = job->sample.regs_abi;
    if (kernel && abi == PERF_SAMPLE_REGS_ABI_32)
        return arch_compat(kernel);
    if (kernel && (abi == PERF_SAMPLE_REGS_ABI_NONE || kernel->word_size == 8))
        return kernel;
    return arch_of_program(job->surroundings->user);
}

static struct site *kernel_site(const struct sample_job *job, uint64_t address, enum site_role role)
{
    return locator_site(&job->unwinder->kernel, address, role)
               ?: site_at(job->surroundings->kernel_info, address, role);
}

/* How many entries of a kernel chain come before the first that is no kernel address. Arm's kernel
 * unwinder gives such entries when it starts in a prologue. Kernel code lies in the upper part of
 * the address space, so they are told by being far below the first entry. */
static uint32_t valid_length(const struct sample_job *job, struct perf_words chain)
{
    const struct surroundings *around = job->surroundings;
    if (!around->arch || around->arch->kernel_has_own_address_space)
        return chain.count;
    for (uint32_t i = 1; i < chain.count; i++) {
        uint64_t address = perf_word(chain, i);
        if (UNLIKELY(address < perf_word(chain, 0) / 2) && address &&
            !address_space_find(around->kernel, address) &&
            !(i == 1 && around->arch->chain_lists_link_register))
            return i;
    }
    return chain.count;
}

/* Ends the trace as cut if the kernel's outer frames are missing. */
static void unwind_kernel(const struct sample_job *job, struct trace *trace)
{
    struct perf_words chain = job->chain.kernel;
    chain.count = valid_length(job, chain);
    for (uint32_t i = 0; i < chain.count; i++) {
        uint64_t address = perf_word(chain, i);
        /* A listed link register may be repeated by the first entry from the stack. The kernel
         * writes 0 in place of an entry that it knows to be stale. */
        bool repeats = i == 2 && job->surroundings->arch &&
                       job->surroundings->arch->chain_lists_link_register &&
                       address == perf_word(chain, 1);
        if (i && (!address || repeats))
            continue;
        trace_add(trace, kernel_site(job, address, i ? SITE_RETURN : SITE_EXACT),
                  i ? METHOD_CHAIN : METHOD_SAMPLED);
    }
    bool has_ip = job->event->attr.sample_type & PERF_SAMPLE_IP;
    if (!chain.count) {
        trace_add(trace, kernel_site(job, job->sample.ip, SITE_EXACT), METHOD_SAMPLED);
    } else if (has_ip && perf_word(chain, 0) != job->sample.ip) {
        struct trace *found = &job->unwinder->part;
        trace_swap(trace, found);
        place_leaf(&job->unwinder->evidence, kernel_site(job, job->sample.ip, SITE_EXACT), found,
                   trace);
    }
    if (chain.count < job->chain.kernel.count)
        trace_cut(trace, CAUSE_NO_UNWIND_INFO);
}

/* Until an exec is done, the thread's registers are still those of the program that called it. */
static bool is_before_exec(const struct sample_job *job, uint64_t address)
{
    const struct surroundings *around = job->surroundings;
    if (LIKELY(around->exec_stage == EXEC_DONE))
        return false;
    /* A kernel without a vDSO never shows the end of the exec, so the address decides too. */
    return !address_space_find(around->user, address) ||
           (around->exec_stage == EXEC_LOADING && address_space_find(around->before_exec, address));
}

static void unwind_dump(const struct sample_job *job, struct trace *trace)
{
    struct unwinder *unwinder = job->unwinder;
    const struct perf_sample *sample = &job->sample;
    if (UNLIKELY(!unwinder->callers))
        unwinder->callers = mem_alloc_lines(CACHED_CALLERS, sizeof *unwinder->callers);
    struct dump_walk walk = {
        .locator = &unwinder->user,
        .evidence = &unwinder->evidence,
        .callers = unwinder->callers,
        .dump = {.arch = job->arch,
                 .big_endian = job->event->big_endian,
                 .start = job->registers.values[job->arch->sp_slot],
                 .bytes = sample->stack},
        .generated = job->surroundings->generated,
        .dump_is_full = sample->stack_room && sample->stack.size == sample->stack_room,
    };
    uint64_t pc = job->registers.values[SLOT_PC];
    if (is_before_exec(job, pc)) {
        locator_use(walk.locator, job->surroundings->before_exec, sample->time);
        walk.dump.bytes.size = 0;
        walk.dump_is_full = false;
    }
    struct site *first = locator_site(walk.locator, pc, SITE_EXACT);
    const struct perf_attr *attr = &job->event->attr;
    if (!(attr->precise_ip || sample->exact_ip) || job->in_kernel || !first ||
        pc != (sample->ip & job->arch->code_mask)) {
        walk_with_second_opinion(&walk, first, &job->registers, &unwinder->spare, trace);
        return;
    }
    skid_walk(&walk, first, &job->registers, &unwinder->spare, trace);
    /* Where perf falls back to a timer, it still asks for precision, but there is no skid. */
    if (sample->exact_ip || attr->type != PERF_TYPE_SOFTWARE)
        skid_mark_unproven_caller(walk.evidence, trace);
}

static void unwind_chain(const struct sample_job *job, struct trace *trace)
{
    struct call_chain chain = {
        .locator = &job->unwinder->user,
        .evidence = &job->unwinder->evidence,
        .entries = job->chain.user,
        .at_limit = job->chain.at_limit,
        .has_generated_code = job->surroundings->generated,
        .arch = job->arch,
        .registers = &job->registers,
    };
    if (is_before_exec(job, perf_word(chain.entries, 0))) {
        locator_use(chain.locator, job->surroundings->before_exec, job->sample.time);
        chain.entries.count = 1;
    }
    chain_check(&chain, trace);
}

static struct site *sampled_user_site(const struct sample_job *job)
{
    uint64_t ip = job->sample.ip & (job->arch ? job->arch->code_mask : UINT64_MAX);
    return locator_site(&job->unwinder->user, ip, SITE_EXACT);
}

/* Where return addresses are signed, the bits to clear depend on the kernel's width of addresses.
 */
static void narrow_code_mask(struct sample_job *job)
{
    const struct registers *registers = &job->registers;
    uint64_t highest = address_space_highest(job->surroundings->user);
    if (register_is_known(registers, job->arch->sp_slot))
        highest |= registers->values[job->arch->sp_slot];
    /* The sampled address is not signed, and must stay whole even if it lies in no mapping. */
    if (register_is_known(registers, SLOT_PC))
        highest |= registers->values[SLOT_PC];
    if (!job->in_kernel)
        highest |= job->sample.ip;
    if (job->chain.user.count)
        highest |= perf_word(job->chain.user, 0);
    struct arch *narrowed = &job->unwinder->narrowed;
    if (narrowed->name != job->arch->name)
        *narrowed = *job->arch;
    narrowed->code_mask = arch_code_mask_up_to(job->arch, highest);
    job->arch = narrowed;
}

/* A new thread starts with its creator's registers, just after the system call in clone(), but on
 * an empty stack. Its frame pointer and link register still lead to the creator's callers.
 * `kernel_root` is the outermost of the sample's kernel frames, or NULL. */
static void end_if_new_thread(const struct sample_job *job, struct site *kernel_root,
                              struct trace *trace)
{
    struct evidence *evidence = &job->unwinder->evidence;
    struct site *site = trace->frames.items[0].site;
    /* Outside the kernel that state lasts three instructions, too few to check every sample for. */
    if (!site || !job->arch ||
        (!job->in_kernel && (trace->outcome.end != END_CUT || trace->frames.count > 1)))
        return;
    unsigned result = job->arch->result_slot;
    bool is_new = register_is_known(&job->registers, result)
                      ? !job->registers.values[result] && evidence_in_clone(evidence, site)
                      : kernel_root && evidence_in_clone(evidence, site) &&
                            evidence_in_fork_return(evidence, kernel_root);
    if (is_new) {
        trace->frames.count = 1;
        trace->outcome = (struct trace_outcome){.end = END_OUTERMOST};
    }
}

/* Leaves the trace empty if the sample says nothing of the user's stack. */
static void unwind_user(struct sample_job *job, struct trace *trace)
{
    const struct perf_attr *attr = &job->event->attr;
    job->arch = user_arch(job);
    job->registers.known = 0;
    if (job->arch && job->sample.regs.count)
        sample_registers(&job->sample, attr, job->arch, &job->registers);

    if (job->arch && job->arch->address_widths)
        narrow_code_mask(job);

    trace_clear(trace);
    bool has_pc = register_is_known(&job->registers, SLOT_PC);
    if (attr->sample_type & PERF_SAMPLE_STACK_USER && has_pc &&
        register_is_known(&job->registers, job->arch->sp_slot)) {
        unwind_dump(job, trace);
    } else if (job->chain.user.count) {
        unwind_chain(job, trace);
    } else if (!job->in_kernel) {
        trace_add(trace, sampled_user_site(job), METHOD_SAMPLED);
        if (perf_event_call_graph(job->event) != PERF_CALL_GRAPH_NONE &&
            (attr->sample_type & PERF_SAMPLE_STACK_USER || !attr->exclude_callchain_user))
            trace_cut(trace, job->arch ? CAUSE_STACK_UNREADABLE : CAUSE_NO_UNWIND_INFO);
    }
    if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
        lbr_merge(&job->unwinder->user, &job->unwinder->evidence, &job->sample,
                  &job->unwinder->spare, trace);
}

/* How a stack ends that has the kernel's frames alone. */
static void end_in_kernel(const struct sample_job *job, struct trace *trace)
{
    const struct perf_attr *attr = &job->event->attr;
    bool wants_dump = attr->sample_type & PERF_SAMPLE_STACK_USER;
    bool is_kernel_thread =
        wants_dump
            ? job->sample.regs_abi == PERF_SAMPLE_REGS_ABI_NONE
            : !job->surroundings->user && !job->surroundings->exec_stage && !job->sample.deferred;
    if ((!job->chain.kernel.count && !wants_dump) || trace->outcome.end == END_CUT)
        return;
    if (job->chain.at_limit)
        trace_cut(trace, CAUSE_CHAIN_DEPTH_LIMIT);
    else if (is_kernel_thread)
        trace->outcome.end = job->chain.kernel.count ? END_OUTERMOST : END_OPEN;
    else if (wants_dump || !attr->exclude_callchain_user)
        trace_cut(trace, wants_dump && !job->arch ? CAUSE_NO_UNWIND_INFO : CAUSE_STACK_UNREADABLE);
}

/* A thread in sigreturn stands just after the trampoline's last instruction, which is outside its
 * function. This moves the frame back into it. */
static void keep_in_trampoline(struct trace_frame *frame)
{
    struct site *site = frame->site;
    struct range function;
    if (UNLIKELY(site_rule(site)->flags & RULE_SIGNAL) &&
        !unwind_info_function_at(site->info, site->address, &function))
        frame->site = site_at(site->info, instruction_address(site->address, true), SITE_EXACT);
}

/* For a kernel sample whose user address lies in no mapping. If that is because the thread has no
 * program (a kernel worker, or an exec from a program that was not recorded), ends the trace and
 * returns true. */
static bool end_without_program(const struct sample_job *job, uint64_t address, struct trace *trace)
{
    if (job->surroundings->exec_stage) /* The program that called exec was not recorded. */
        trace_cut(trace, CAUSE_STACK_UNREADABLE);
    else if (address)
        return false;
    else if (job->chain.at_limit)
        trace_cut(trace, CAUSE_CHAIN_DEPTH_LIMIT);
    else if (trace->outcome.end != END_CUT) /* A worker of the kernel's, as for io_uring. */
        trace->outcome.end = job->chain.kernel.count ? END_OUTERMOST : END_OPEN;
    return true;
}

static void unwind_from_kernel(struct sample_job *job, struct trace *trace)
{
    struct trace *user = &job->unwinder->part;
    unwind_kernel(job, trace);
    unwind_user(job, user);
    if (!user->frames.count) {
        end_in_kernel(job, trace);
        return;
    }
    struct trace_frame *entry = &user->frames.items[0];
    if (!entry->site) {
        uint64_t address =
            job->chain.user.count ? perf_word(job->chain.user, 0) : job->registers.values[SLOT_PC];
        if (end_without_program(job, address, trace))
            return;
        entry->unmapped_address = (int64_t)address;
    } else if (job->arch) {
        end_if_new_thread(job, job->chain.kernel.count ? VECTOR_LAST(&trace->frames).site : NULL,
                          user);
        keep_in_trampoline(entry);
    }
    if (!job->chain.kernel.count)
        trace_skip(trace, CAUSE_NO_CALL_GRAPH);
    else if (trace->outcome.end == END_CUT)
        trace_skip(trace, trace->outcome.cause);
    else if (job->chain.at_limit && !job->chain.user.count)
        trace_skip(trace, CAUSE_CHAIN_DEPTH_LIMIT);
    user->outcome.skid |= trace->outcome.skid;
    trace_continue(trace, user, 0);
}

static void unwind_from_user(struct sample_job *job, struct trace *trace)
{
    unwind_user(job, trace);
    end_if_new_thread(job, NULL, trace);
    if (!(job->event->attr.sample_type & PERF_SAMPLE_IP) || job->event->is_off_cpu)
        return;
    struct site *leaf = sampled_user_site(job);
    if (LIKELY(leaf == trace->frames.items[0].site))
        return;
    struct trace *found = &job->unwinder->part;
    trace_swap(trace, found);
    place_leaf(&job->unwinder->evidence, leaf, found, trace);
}

const struct trace *unwinder_run(struct unwinder *unwinder, struct sample *sample)
{
    struct trace *trace = &unwinder->whole;
    trace_clear(trace);
    if (!sample_has_stack(&sample->facts))
        return trace;
    struct sample_job job;
    job.unwinder = unwinder;
    job.surroundings = &sample->surroundings;
    job.event = sample->record.event;
    /* The fields before any damage are good, and the sample counts in any case. */
    perf_sample_parse(&sample->record, &job.sample);
    if (sample->facts.use == USE_PERIOD)
        sample->facts.weight = job.sample.period;
    sample->facts.dump_room = job.sample.stack_room;

    job.chain = sample_chain_parts(&job.sample, &job.event->attr);
    job.in_kernel = job.sample.cpumode == PERF_CPUMODE_KERNEL;
    locator_use(&unwinder->user, job.surroundings->user, job.sample.time);
    locator_use(&unwinder->kernel, job.surroundings->kernel, job.sample.time);
    if (job.in_kernel)
        unwind_from_kernel(&job, trace);
    else if (job.sample.cpumode == PERF_CPUMODE_USER || job.sample.cpumode == PERF_CPUMODE_UNKNOWN)
        unwind_from_user(&job, trace);
    else
        trace_add(trace, NULL, METHOD_SAMPLED); /* A guest's or a hypervisor's address. */
    if (UNLIKELY(!trace->frames.items[0].site))
        trace->frames.items[0].unmapped_address = (int64_t)job.sample.ip;
    return trace;
}
