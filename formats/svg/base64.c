#include "formats/svg/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct writer *text, struct bytes bytes)
{
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t left = bytes.size - at;
        uint32_t group = bytes.data[at] << 16 | (left > 1 ? bytes.data[at + 1] << 8 : 0) |
                         (left > 2 ? bytes.data[at + 2] : 0);
        char spelled[] = {digits[group >> 18], digits[group >> 12 & 63],
                          left > 1 ? digits[group >> 6 & 63] : '=',
                          left > 2 ? digits[group & 63] : '='};
        write_bytes(text, spelled, sizeof spelled);
    }
}

bool base64_decode(struct writer *bytes, struct bytes text)
{
    uint8_t values[256] = {0}; /* Each digit's value plus one; 0 for other bytes. */
    for (size_t value = 0; digits[value]; value++)
        values[(uint8_t)digits[value]] = value + 1;
    uint32_t group = 0;
    unsigned bits = 0;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t digit = text.data[at];
        if (!values[digit]) {
            if (!digit || !strchr("= \t\r\n", digit))
                return false;
            continue;
        }
        group = group << 6 | (values[digit] - 1);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            write_char(bytes, (char)(group >> bits));
        }
    }
    return true;
}
