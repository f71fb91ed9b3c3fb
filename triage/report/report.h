/* The report formats. Each function appends a whole file to @out. */
#pragma once

#include "triage/report/data.h"

/* One page that needs no other file and runs no script. */
void report_html(const struct report_data *loaded, struct text *out);
/* SARIF 2.1.0. */
void report_sarif(const struct report_data *loaded, struct text *out);
void report_junit(const struct report_data *loaded, struct text *out);
/* An mbox with a plain-text message for each finding that is not known. */
void report_mail(const struct report_data *loaded, struct text *out);
