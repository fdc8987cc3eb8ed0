import OpenCoreDataStorage

/// Which state of the store a context reads.
final class GenerationPin {
    func reader(for store: any Store) throws -> any StoreReader { store }

    /// Moves on to the store's newest state, after a save, a merge or a reset.
    func advance() {}
}
