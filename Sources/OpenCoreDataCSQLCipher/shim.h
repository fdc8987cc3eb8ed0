// The header declares sqlite3_key only with this.
#define SQLITE_HAS_CODEC 1
#include <sqlcipher/sqlite3.h>
