// Debian keeps the header in a folder of its own. Asking pkg-config would warn every user who has no libpq.
#if __has_include(<postgresql/libpq-fe.h>)
#include <postgresql/libpq-fe.h>
#else
#include <libpq-fe.h>
#endif
