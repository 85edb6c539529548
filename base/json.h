/* Writes JSON as it goes, and places the commas.
 *
 *     struct json json = {.writer = &writer, .indent = true};
 *     json_begin_object(&json, NULL);
 *     json_number(&json, "samples", 12);
 *     json_end_object(&json);
 *
 * Each value takes its key, which is NULL in an array and at the top. A line break follows the top
 * value. Strings may hold any bytes: one that is not UTF-8 becomes the four characters \xNN, and
 * the output is safe on a terminal. */
#pragma once

#include "base/writer.h"

struct json {
    struct writer *writer;
    bool indent; /* A value to a line, for people. Otherwise there is no white space. */

    unsigned depth;
    bool after_value;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* NULL gives null. */
void json_string(struct json *json, const char *key, const char *text);
void json_string_bytes(struct json *json, const char *key, const char *text, size_t length);
void json_number(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
/* A string such as "0x1585", since a kernel's addresses are more than a double can hold. */
void json_address(struct json *json, const char *key, uint64_t address);
/* Exactly value / 10^decimals. */
void json_weight(struct json *json, const char *key, uint64_t value, unsigned decimals);
/* Rounded to that many decimals. What is not finite gives null. */
void json_real(struct json *json, const char *key, double value, int decimals);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
