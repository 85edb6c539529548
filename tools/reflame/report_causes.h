/* `report --by cause`. It is here and not in render/, because the analyzer says what is a cause. */
#pragma once

#include "render/report/sheet.h"

/* The samples that each of the doctor's causes applies to, in one table for all events. */
void write_cause_table(struct sheet *sheet);
