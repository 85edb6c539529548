#include "formats/perf/directory.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

#define PREFIX "data."

enum {
    DIGITS_MAX = 6
};

typedef VECTOR(unsigned) number_list;

static bool parse_name(const char *name, unsigned *number)
{
    if (!text_starts_with(name, PREFIX))
        return false;
    const char *digits = name + strlen(PREFIX);
    size_t count = strspn(digits, "0123456789");
    *number = strtoul(digits, NULL, 10);
    return count && count <= DIGITS_MAX && !digits[count] && (count == 1 || *digits != '0');
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const unsigned *)a, *(const unsigned *)b);
}

static struct error *list_numbers(const char *folder, number_list *numbers)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_from_errno(errno, "cannot list %s", folder);
    for (struct dirent *entry; (entry = readdir(listing));) {
        unsigned number;
        struct stat status;
        if (parse_name(entry->d_name, &number) &&
            fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            VECTOR_PUSH(numbers, number);
    }
    closedir(listing);
    VECTOR_SORT(numbers, compare_numbers);
    return NULL;
}

static void add_file(struct perf_data_files *files, unsigned number, struct input *input)
{
    if (number != files->inputs.count && !files->first_missing)
        files->first_missing = mem_format(PREFIX "%zu", files->inputs.count);
    VECTOR_PUSH(&files->inputs, input);
    VECTOR_PUSH(&files->numbers, number);
}

struct error *perf_data_files_open(struct perf_data_files *files, const struct input *main)
{
    for (size_t number = 0; number < input_part_count(main); number++) {
        struct input *part = input_open_part(main, number);
        if (part)
            add_file(files, number, part);
    }
    if (!input_path(main))
        return NULL;
    AUTO_FREE char *path = mem_strdup(input_path(main));
    const char *folder = input_is_directory(main) ? path : dirname(path);
    AUTO_VECTOR number_list numbers = {0};
    TRY(list_numbers(folder, &numbers));
    VECTOR_EACH (number, &numbers) {
        AUTO_FREE char *name = mem_format("%s/" PREFIX "%u", folder, *number);
        struct input *input;
        TRY(input_open_maybe_empty(name, &input));
        add_file(files, *number, input);
    }
    return NULL;
}

void perf_data_files_close(struct perf_data_files *files)
{
    VECTOR_EACH (input, &files->inputs)
        input_close(*input);
    VECTOR_FREE(&files->inputs);
    VECTOR_FREE(&files->numbers);
    free(files->first_missing);
}
