#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

enum {
    INDENT_WIDTH = 2
};

static void write_quoted(struct writer *writer, const char *text, size_t length)
{
    write_char(writer, '"');
    size_t written = 0;
    for (size_t at = 0, size; at < length; at += size) {
        uint32_t code;
        size = utf8_decode(text + at, length - at, &code);
        if (code != '"' && code != '\\' && text_code_is_safe(code))
            continue;
        write_bytes(writer, text + written, at - written);
        written = at + size;
        if (code == UTF8_INVALID)
            write_format(writer, "\\\\x%02x", (uint8_t)text[at]);
        else if (code == '"' || code == '\\')
            write_format(writer, "\\%c", text[at]);
        else
            write_format(writer, "\\u%04" PRIx32, code);
    }
    write_bytes(writer, text + written, length - written);
    write_char(writer, '"');
}

static void start_line(const struct json *json)
{
    if (!json->indent)
        return;
    write_char(json->writer, '\n');
    write_spaces(json->writer, json->depth * INDENT_WIDTH);
}

static void start_value(struct json *json, const char *key)
{
    if (json->depth) {
        if (json->after_value)
            write_char(json->writer, ',');
        start_line(json);
    }
    if (key) {
        write_quoted(json->writer, key, strlen(key));
        write_text(json->writer, json->indent ? ": " : ":");
    }
    json->after_value = true;
}

static void begin_container(struct json *json, const char *key, char bracket)
{
    start_value(json, key);
    write_char(json->writer, bracket);
    json->depth++;
    json->after_value = false;
}

static void end_container(struct json *json, char bracket)
{
    json->depth--;
    if (json->after_value)
        start_line(json);
    write_char(json->writer, bracket);
    json->after_value = true;
    if (!json->depth)
        write_char(json->writer, '\n');
}

void json_begin_object(struct json *json, const char *key)
{
    begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
    end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
    end_container(json, ']');
}

void json_string(struct json *json, const char *key, const char *text)
{
    if (text)
        json_string_bytes(json, key, text, strlen(text));
    else
        json_null(json, key);
}

void json_string_bytes(struct json *json, const char *key, const char *text, size_t length)
{
    start_value(json, key);
    write_quoted(json->writer, text, length);
}

void json_number(struct json *json, const char *key, uint64_t value)
{
    json_weight(json, key, value, 0);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
    start_value(json, key);
    write_format(json->writer, "%" PRId64, value);
}

void json_address(struct json *json, const char *key, uint64_t address)
{
    char text[sizeof "0x" + 16];
    snprintf(text, sizeof text, "0x%" PRIx64, address);
    json_string(json, key, text);
}

void json_weight(struct json *json, const char *key, uint64_t value, unsigned decimals)
{
    start_value(json, key);
    write_weight(json->writer, value, decimals);
}

void json_real(struct json *json, const char *key, double value, int decimals)
{
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    start_value(json, key);
    write_format(json->writer, "%.*f", decimals, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
    start_value(json, key);
    write_text(json->writer, value ? "true" : "false");
}

void json_null(struct json *json, const char *key)
{
    start_value(json, key);
    write_text(json->writer, "null");
}
