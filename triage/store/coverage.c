#include "triage/store/coverage.h"

#include "triage/store/store.h"

json_t *coverage_load(const char *work)
{
	auto_names names = store_list(work, COVERAGE_DIR);
	json_t *units = json_array();

	for (size_t i = 0; i < names.count; i++) {
		auto_free char *path = store_path(work, COVERAGE_DIR, names.at[i]);
		json_auto_t *unit = NULL;
		struct error error;

		if (store_read_json(path, &unit, &error))
			notice("passing over some coverage: %s", error.text);
		else
			json_array_append(units, unit);
	}
	return units;
}
