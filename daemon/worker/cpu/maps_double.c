typedef double Real;
#define RUN_MAP run_map_double

#include "daemon/worker/cpu/maps_loops.h"
