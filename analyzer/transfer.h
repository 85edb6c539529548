/* Moves what the collector summed into the profile, with a name for every frame. */
#pragma once

#include "analyzer/collector.h"
#include "analyzer/events/event_choice.h"

/* Only the chosen events are moved. The collector can then only be freed. */
void transfer_to_profile(struct collector *collector, const struct event_choice *choice,
                         struct profile *profile);
