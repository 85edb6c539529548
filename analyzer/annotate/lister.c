#include "analyzer/annotate/lister.h"

#include "analyzer/annotate/function_code.h"
#include "analyzer/annotate/instructions.h"
#include "analyzer/annotate/positions.h"
#include "analyzer/code/code.h"
#include "analyzer/objects/profile_objects.h"
#include "base/sorted.h"

struct wanted_location {
    uint64_t address; /* An object address. */
    uint32_t object, location;
};

struct lister {
    const struct listing_request *request;
    const struct analyzer_options *options;
    struct code_listing *listing;
    struct disassembler *disassembler;
    struct id_index frame_index;
};

/* The listing of one object. */
struct object_lister {
    struct lister *lister;
    uint32_t id; /* In the profile. */
    struct object_code code;
    position_queries queries;
};

static int compare_wanted(const void *a, const void *b)
{
    const struct wanted_location *first = a, *second = b;
    return COMPARE(first->object, second->object) ?: COMPARE(first->address, second->address);
}

/* Where calls go through the GOT, code analysis finds the targets within the object. */
static uint64_t target_through_got(const struct object_lister *self,
                                   const struct function_code *function, uint32_t index)
{
    const struct code_listing *listing = self->lister->listing;
    const struct listed_instruction *call = &listing->instructions.items[index];
    struct code *code = unwind_info_code(self->code.info);
    if (!function->text.set->calls_through_got || call->role != INSTRUCTION_CALL || !code)
        return TARGET_UNKNOWN;
    bool has_slot =
        index + 1 < listing->instructions.count && call[1].role == INSTRUCTION_DELAY_SLOT;
    struct call found = code_call_before(code, call[has_slot].address + call[has_slot].size);
    return found.kind == CALL_DIRECT ? found.target : TARGET_UNKNOWN;
}

static void ask_about_target(struct object_lister *self, const struct function_code *function,
                             uint32_t index, uint64_t target)
{
    struct listed_instruction *instruction = &self->lister->listing->instructions.items[index];
    if (target == TARGET_UNKNOWN)
        target = target_through_got(self, function, index);
    if (function->is_unrelocated &&
        (instruction->role == INSTRUCTION_CALL || instruction->target - index <= 1))
        instruction->target = NO_ID, instruction->closes_loop = false;
    else if (target != TARGET_UNKNOWN) {
        /* Generated code that was overwritten has object addresses of its own, but not its
         * callees. */
        bool slides = self->code.info->object->kind != OBJECT_JIT || instruction->target != NO_ID;
        VECTOR_PUSH(&self->queries,
                    (struct position_query){.address = target + (slides ? function->slide : 0),
                                            .instruction = index,
                                            .is_target = true});
    }
}

static void list_function(struct object_lister *self, const struct function_code *function)
{
    struct code_listing *listing = self->lister->listing;
    uint32_t first = listing->instructions.count;
    AUTO_VECTOR jump_targets targets = {0};
    list_instructions(listing, &targets, self->lister->disassembler, &function->text,
                      (struct range){function->range.start - function->slide,
                                     function->range.end - function->slide});
    for (uint32_t i = first; i < listing->instructions.count; i++) {
        VECTOR_PUSH(&self->queries,
                    (struct position_query){.address = listing->instructions.items[i].address +
                                                       function->slide,
                                            .instruction = i});
        ask_about_target(self, function, i, targets.items[i - first]);
    }
    VECTOR_PUSH(&listing->ranges,
                (struct listed_range){.object = self->id, .first = first, .count = targets.count});
}

/* A caller's address is one less than its return address, so it lies in the call instruction, or in
 * that instruction's delay slot. */
static uint32_t instruction_of(const struct code_listing *listing, const struct listed_range *range,
                               uint64_t address, const struct location *location)
{
    const struct listed_instruction *first = listing->instructions.items + range->first;
    size_t index = count_up_to(first, range->count, sizeof *first, address) - 1;
    bool is_in_call = first[index].role == INSTRUCTION_DELAY_SLOT &&
                      first[index - 1].role == INSTRUCTION_CALL &&
                      location->method != METHOD_SAMPLED;
    return range->first + index - is_in_call;
}

/* Lists the addresses of locations whose function cannot be read. */
static void list_unread(struct object_lister *self, const struct wanted_location *wanted,
                        size_t count, const char *problem)
{
    struct code_listing *listing = self->lister->listing;
    uint32_t first = listing->instructions.count;
    for (size_t i = 0; i < count; i++) {
        if (!i || wanted[i].address != wanted[i - 1].address) {
            VECTOR_PUSH(&self->queries,
                        (struct position_query){.address = wanted[i].address,
                                                .instruction = listing->instructions.count});
            VECTOR_PUSH(&listing->instructions,
                        (struct listed_instruction){
                            .address = wanted[i].address - self->code.view.slide, .target = NO_ID});
        }
        /* A caller's address lies within its instruction, whose start is not known. */
        struct listed_instruction *last = &VECTOR_LAST(&listing->instructions);
        if (!last->text && self->code.image &&
            self->lister->request->profile->locations.items[wanted[i].location].method ==
                METHOD_SAMPLED)
            last->text = list_lone_instruction(listing, self->lister->disassembler,
                                               &self->code.text, last->address);
        listing->of_location[wanted[i].location] = listing->instructions.count - 1;
    }
    VECTOR_PUSH(&listing->ranges,
                (struct listed_range){.object = self->id,
                                      .first = first,
                                      .count = listing->instructions.count - first,
                                      .problem = string_pool_add_text(&listing->strings, problem)});
}

static void list_functions(struct object_lister *self, const struct wanted_location *wanted,
                           size_t count)
{
    struct code_listing *listing = self->lister->listing;
    const struct profile *profile = self->lister->request->profile;
    AUTO_VECTOR VECTOR(struct wanted_location) unread = {0};
    const char *first_problem = NULL;
    struct map range_at = {0}; /* From a function's bounds to its range's index, plus one. */
    for (const struct wanted_location *each = wanted; each < wanted + count; each++) {
        struct function_code function;
        const char *problem = function_code_at(&self->code, each->address, &function);
        if (problem) {
            first_problem = first_problem ?: problem;
            VECTOR_PUSH(&unread, *each);
            continue;
        }
        union map_value *range =
            map_insert(&range_at, hash_combine(hash_u64(function.range.start), function.range.end));
        if (!range->number) {
            list_function(self, &function);
            range->number = listing->ranges.count;
        }
        listing->of_location[each->location] = instruction_of(
            listing, &listing->ranges.items[range->number - 1], each->address - function.slide,
            &profile->locations.items[each->location]);
    }
    map_free(&range_at);
    if (first_problem)
        list_unread(self, unread.items, unread.count, first_problem);
}

static void find_sources(struct object_lister *self, uint32_t first_instruction)
{
    struct code_listing *listing = self->lister->listing;
    AUTO_VECTOR address_set paths = {0};
    for (uint32_t i = first_instruction; i < listing->instructions.count; i++)
        for (uint32_t frame = listing->instructions.items[i].frame; frame != NO_ID;
             frame = listing->frames.items[frame].caller) {
            string_id path = listing->frames.items[frame].file;
            if (path && (!paths.count || VECTOR_LAST(&paths) != path))
                VECTOR_PUSH(&paths, path);
        }
    address_set_finish(&paths);
    VECTOR_EACH (path, &paths)
        VECTOR_PUSH(
            &listing->sources,
            (struct listed_source){
                .object = self->id,
                .path = *path,
                .file = object_source(self->code.info->object, code_listing_text(listing, *path))});
}

static void list_object(struct lister *lister, struct unwind_info *info,
                        const struct wanted_location *wanted, size_t count)
{
    struct object_lister self = {.lister = lister, .id = wanted->object};
    uint32_t first_instruction = lister->listing->instructions.count;
    object_code_open(&self.code, info);
    list_functions(&self, wanted, count);
    find_positions(lister->listing, &lister->frame_index, info, lister->options, &self.queries);
    if (!lister->request->no_source)
        find_sources(&self, first_instruction);
    VECTOR_FREE(&self.queries);
    object_code_free(&self.code);
}

static bool is_in_its_function(struct object *object, const struct location *location)
{
    struct range function;
    return object_function_at(object, location->address, &function) &&
           location->address - function.start == location->function_offset;
}

/* A kernel is loaded at another address in each boot, and the profile has one object for them all.
 * This moves a location from a later input's boot to where the same code lay in the first. */
static uint64_t address_in_object(const struct object_store *store, struct object *object,
                                  const struct location *location)
{
    struct elf_view view, other_view;
    if (location->kind != FRAME_KERNEL || !object_elf_view(object, &view) ||
        is_in_its_function(object, location))
        return location->address;
    for (size_t i = 0; i < object_store_count(store); i++) {
        struct object *other = object_store_get(store, i);
        if (other->kind == object->kind && strcmp(other->path, object->path) == 0 &&
            build_id_equal(&other->build_id, &object->build_id) &&
            is_in_its_function(other, location) && object_elf_view(other, &other_view))
            return location->address - other_view.slide + view.slide;
    }
    return location->address;
}

void list_code(struct object_store *store, const struct analyzer_options *options,
               const struct listing_request *request, struct code_listing *listing)
{
    const struct profile *profile = request->profile;
    *listing = (struct code_listing){.of_location = NEW_ARRAY(uint32_t, profile->locations.count)};
    AUTO_FREE struct object **objects = profile_objects_in_store(profile, store);
    CLEANUP(unwind_info_table_free) struct unwind_info_table infos = {0};
    AUTO_VECTOR VECTOR(struct wanted_location) wanted = {0};
    for (uint32_t id = 0; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        listing->of_location[id] = NO_ID;
        if (request->is_wanted[id] && location->object != NO_ID && location->kind != FRAME_GAP &&
            objects[location->object])
            VECTOR_PUSH(&wanted,
                        (struct wanted_location){.address = address_in_object(
                                                     store, objects[location->object], location),
                                                 .object = location->object,
                                                 .location = id});
    }
    VECTOR_SORT(&wanted, compare_wanted);

    struct lister lister = {.request = request,
                            .options = options,
                            .listing = listing,
                            .disassembler = disassembler_create(request->disassemblers)};
    for (size_t first = 0, end = 0; first < wanted.count; first = end) {
        uint32_t id = wanted.items[first].object;
        while (end < wanted.count && wanted.items[end].object == id)
            end++;
        list_object(&lister, unwind_info_table_get(&infos, objects[id]), wanted.items + first,
                    end - first);
    }
    id_index_free(&lister.frame_index);
    disassembler_destroy(lister.disassembler);
}
