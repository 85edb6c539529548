#include "formats/svg/xml.h"

#include "base/parallel.h"

struct error *xml_library_load(struct xml_library *library)
{
    static const char *const names[] = {XML_FUNCTIONS(LIBRARY_NAME) NULL};
    /* The one whose headers these are. */
    const char *file = LIBXML_VERSION >= 21400 ? "libxml2.so.16" : "libxml2.so.2";
    TRY(error_prefix(library_load(file, names, library), "SVG needs libxml2"));
    /* Inputs are read side by side, and the first call must not meet another. */
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    SCOPED_LOCK(&starting);
    library->xmlInitParser();
    return NULL;
}
