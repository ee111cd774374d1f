#pragma once

#include "files/commit/paths.hpp"
