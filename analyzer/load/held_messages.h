/* Messages that are held back while inputs are read side by side, to be shown in the inputs'
 * order. */
#pragma once

#include "base/parallel.h"
#include "base/reporter.h"
#include "base/string_pool.h"

typedef VECTOR(struct held_message {
    enum report_level level;
    char *text;
}) message_list;

/* It must stay in place. Its reporter drops progress. */
struct message_holder {
    struct reporter reporter;
    pthread_mutex_t lock;
    message_list messages;
};

void message_holder_init(struct message_holder *holder);
/* Gives the messages since the last call. */
message_list message_holder_take(struct message_holder *holder);

/* Reports the messages that are not yet in `shown`, and frees the list. Each worker finds a file's
 * fault for itself, and the user needs to hear of it once. A NULL reporter drops them. */
void report_held(const struct reporter *reporter, message_list *messages,
                 struct string_pool *shown);
