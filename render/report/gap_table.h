/* `report --by gap`. */
#pragma once

#include "render/report/gaps.h"
#include "render/report/sheet.h"

/* There is one table for all events, under the heading of one of them. */
void write_gap_table(struct sheet *sheet, const struct gap_list *list);
