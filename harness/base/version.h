/* The version of rxefuzz, and of its stored formats. */
#pragma once

#define RXEFUZZ_VERSION "0.1.0"
#define SCENARIO_FORMAT 1
#define JSON_FORMAT 1
