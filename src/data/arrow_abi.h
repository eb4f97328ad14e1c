#pragma once

#include "clyoke/arrow_abi.h"  // IWYU pragma: export
