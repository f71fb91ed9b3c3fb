#include "inject/layer.h"

DECLARE_TABLE(rxefuzz_layers, struct fault_layer);

uint32_t layers_start(void)
{
	uint32_t capabilities = 0;

	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_layers); i++)
		if (TABLE_AT(rxefuzz_layers, i)->start)
			capabilities |= TABLE_AT(rxefuzz_layers, i)->start();
	return capabilities;
}

void layers_before_call(struct injection *injection)
{
	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_layers); i++)
		if (TABLE_AT(rxefuzz_layers, i)->before_call)
			TABLE_AT(rxefuzz_layers, i)->before_call(injection);
}

void layers_after_call(struct injection *injection)
{
	for (size_t i = TABLE_SIZE(rxefuzz_layers); i-- > 0;)
		if (TABLE_AT(rxefuzz_layers, i)->after_call)
			TABLE_AT(rxefuzz_layers, i)->after_call(injection);
}

void layers_finish(struct report *report)
{
	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_layers); i++)
		if (TABLE_AT(rxefuzz_layers, i)->finish)
			TABLE_AT(rxefuzz_layers, i)->finish(report);
}

bool layers_lift_faults(void)
{
	bool lifted = false;

	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_layers); i++)
		if (TABLE_AT(rxefuzz_layers, i)->lift)
			lifted |= TABLE_AT(rxefuzz_layers, i)->lift();
	return lifted;
}

void layers_salvage(const struct scenario *scenario, struct report *report)
{
	for (size_t i = 0; i < TABLE_SIZE(rxefuzz_layers); i++)
		if (TABLE_AT(rxefuzz_layers, i)->salvage)
			TABLE_AT(rxefuzz_layers, i)->salvage(scenario, report);
}
