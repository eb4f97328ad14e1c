// The kernels of the folder above, by the same algorithms.
#include "work.isph"
#include "cell.isph"
#include "floats.isph"
#include "integers.isph"
#include "monte_carlo.isph"
