#pragma once

#include <stdbool.h>

/// With RECORD set, writes the values to that file. With COMPARE, ends the program unless they match the
/// file's next ones, to this relative error in the L2 norm.
void record(int trial, const double* values, int count, double tolerance);

/// A number from `least` to `most`. Every run gets the same ones.
int random_from(int least, int most);
