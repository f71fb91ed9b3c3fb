/* Cuts an op's body into pieces, so that a reproducer can leave out what its arguments rule out. */
#pragma once

#include "triage/export/cut/body.h"

/* Returns the number of the list. The blanks before the first token are left out. */
size_t pieces_cut_expression(struct body *body, struct span span);
size_t pieces_cut_body(struct body *body);
