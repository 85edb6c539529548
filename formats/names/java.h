/* The names that perf's JVMTI agent gives compiled methods: a class's descriptor, the method, and
 * the method's descriptor (JVM specification, 4.3), as in "Ljava/lang/String;indexOf(I)I". */
#pragma once

#include "base/writer.h"

/* Appends "java.lang.String.indexOf", with "(int)" if the signature is wanted. Returns false,
 * having written nothing, for a name of another form. The name is terminated. */
bool write_if_java(struct writer *out, const char *name, bool signature);
