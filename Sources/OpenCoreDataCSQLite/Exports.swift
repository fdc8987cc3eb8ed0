// A library is linked only if its module is imported, so this is the one place that chooses.
#if SQLCipher
    @_exported import OpenCoreDataCSQLCipher
#else
    @_exported import OpenCoreDataCPlainSQLite
#endif
