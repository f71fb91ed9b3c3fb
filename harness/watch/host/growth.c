#include "watch/host/growth.h"

#define PARTS 3
#define FEWEST_GROWN 4

struct change {
	micros time;
	int step;
};

static int compare_changes(const void *a, const void *b)
{
	const struct change *left = a, *right = b;

	return (left->time > right->time) - (left->time < right->time) ?: right->step - left->step;
}

/*
 * Splits the time since the first object into thirds. Objects that are set up once stay level, and
 * a working set shrinks again. With a leak, the count in the last third stays above the first
 * third's peak, and exceeds the second's.
 */
bool growth_is_steady(struct object *const *objects, size_t count, micros end)
{
	auto_free struct change *changes = xcalloc(2 * count, sizeof(*changes));
	ptrdiff_t level = 0, least[PARTS], most[PARTS];
	size_t change_count = 0, next = 0;

	for (size_t i = 0; i < count; i++) {
		if (objects[i]->died == objects[i]->born)
			continue;
		changes[change_count++] = (struct change){ objects[i]->born, 1 };
		if (objects[i]->died)
			changes[change_count++] = (struct change){ objects[i]->died, -1 };
	}
	qsort(changes, change_count, sizeof(*changes), compare_changes);
	for (int part = 0; part < PARTS; part++) {
		micros part_end = changes[0].time + (end - changes[0].time) * (part + 1) / PARTS;

		least[part] = most[part] = level;
		for (; next < change_count && changes[next].time <= part_end; next++) {
			level += changes[next].step;
			least[part] = MIN(least[part], level);
			most[part] = MAX(most[part], level);
		}
	}
	return level >= FEWEST_GROWN && least[2] > most[0] && most[2] > most[1];
}
