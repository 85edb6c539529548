#include "analyzer/load/held_messages.h"

static void hold(void *context, enum report_level level, const char *text)
{
    struct message_holder *holder = context;
    SCOPED_LOCK(&holder->lock);
    VECTOR_PUSH(&holder->messages, (struct held_message){.level = level, .text = mem_strdup(text)});
}

void message_holder_init(struct message_holder *holder)
{
    *holder = (struct message_holder){.reporter = {.message = hold, .context = holder},
                                      .lock = PTHREAD_MUTEX_INITIALIZER};
}

message_list message_holder_take(struct message_holder *holder)
{
    SCOPED_LOCK(&holder->lock);
    message_list messages = holder->messages;
    holder->messages = (message_list){0};
    return messages;
}

void report_held(const struct reporter *reporter, message_list *messages, struct string_pool *shown)
{
    VECTOR_EACH (message, messages) {
        size_t known = string_pool_size(shown);
        if (message->level == REPORT_DETAIL || string_pool_add_text(shown, message->text) >= known)
            report(reporter, message->level, "%s", message->text);
        free(message->text);
    }
    VECTOR_FREE(messages);
}
