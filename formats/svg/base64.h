/* Base64, as in RFC 4648. libxml2 writes it a byte at a time, and does not read it. */
#pragma once

#include "base/writer.h"

void base64_encode(struct writer *text, struct bytes bytes);
/* Passes over white space. False if the text holds anything else that is no digit. */
bool base64_decode(struct writer *bytes, struct bytes text);
