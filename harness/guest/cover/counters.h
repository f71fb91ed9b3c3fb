/* Coverage of an rdma-core that was built with the sanitizer's counters or callbacks. */
#pragma once

/* In an executor, after a scenario: moves the libraries' own counters into the report. */
void counters_collect(void);
