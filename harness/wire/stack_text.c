#include "wire/stack_text.h"

#include "base/util.h"

struct site_name site_innermost(const char *stack)
{
	struct site_name name = { "" };

	for (const char *frame = stack; *frame; frame += strspn(frame, " ")) {
		size_t length = strcspn(frame, " ");

		if (!memchr(frame, '+', length)) {
			SET_TEXT(name.text, "%.*s", (int)length, frame);
			break;
		}
		frame += length;
	}
	return name;
}
