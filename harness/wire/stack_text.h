/* Reads the stacks of a report, which are function names with spaces between them. */
#pragma once

struct site_name {
	char text[128];
};

/* The innermost function of a stack that has a name; "" if none has. */
struct site_name site_innermost(const char *stack);
