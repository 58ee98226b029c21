#include <stdlib.h>
#define ESP_ERROR_CHECK(status) do { if (status) abort(); } while (0)
