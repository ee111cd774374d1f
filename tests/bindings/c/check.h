#pragma once

#include <stdio.h>
#include <string.h>

#include <bigfft/bigfft.h>

static int failures = 0;

static inline void check_at(bool passed, const char* what, int line) {
  if (passed) return;
  ++failures;
  fprintf(stderr, "line %d: %s\n  the last error was: %s\n", line, what, bigfft_error_message());
}

#define CHECK(condition) check_at(condition, #condition, __LINE__)
#define CHECK_OK(call) CHECK((call) == BIGFFT_OK)
#define CHECK_FAILS(call, status, text) \
  CHECK((call) == (status) && strstr(bigfft_error_message(), text) != NULL)
#define CHECK_REFUSED(call, text) CHECK_FAILS(call, BIGFFT_INVALID_ARGUMENT, text)

#define SETTINGS(...) ((const bigfft_setting[]){__VA_ARGS__, {0}})
#define TEXT(parameter, value) \
  { .name = (parameter), .text = (value) }
#define FLAG(parameter) \
  { .name = (parameter) }
