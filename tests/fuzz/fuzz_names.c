/* Demangling, and the shortening of names that are already demangled. */
#include <stdlib.h>

#include "formats/names/demangle.h"
#include "formats/names/parameters.h"
#include "tests/fuzz/fuzz.h"

void fuzz_one(struct bytes input)
{
    const char *name = (const char *)input.data;
    if (length_without_parameters(name, input.size) > input.size)
        abort();
    for (int signature = 0; signature < 2; signature++) {
        CLEANUP(writer_free) struct writer out = {0};
        if (write_if_mangled(&out, name, input.size, signature) != (out.size > 0))
            abort();
    }
}

void fuzz_make_seeds(void)
{
    const char *const names[] = {
        "_ZNSt17_Function_handlerIFviEZ4mainEUliE_E9_M_invokeERKSt9_Any_dataOi.cold",
        "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
        "_RINvNtCs1234_4core3ptr13drop_in_placeNtNtB4_3fmt5ErrorEB4_",
        "Ljava/lang/String;regionMatches(ZI[[Ljava/lang/String;)Z",
        "_D3std5stdio__T7writelnTAyaZQnFNfQjZv",
        "f(int)::{lambda()#1}::operator()() const & [clone .cold]",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        fuzz_add_seed((struct bytes){(const uint8_t *)names[i], strlen(names[i])});
}
