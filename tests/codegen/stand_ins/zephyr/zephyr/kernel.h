#include <stdlib.h>
#define k_panic() abort()
#define k_cycle_get_32() 0u
#define k_cyc_to_us_floor64(cycles) ((cycles) / 64)
