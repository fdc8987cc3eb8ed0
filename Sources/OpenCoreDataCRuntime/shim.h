// From Swift's runtime, whose weak references are built on it. It gives NULL once the object has begun to deinitialize.
void *_Nullable swift_tryRetain(void *_Nonnull object);
