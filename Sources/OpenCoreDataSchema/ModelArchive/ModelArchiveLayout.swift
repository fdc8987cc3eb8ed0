/// What the reader and the writer of model archives agree on beyond Apple's key names.
enum ModelArchiveLayout {
    /// Bits of an attribute's `NSFlagsKey`.
    static let externalStorageBit: Int = 4
    static let preservedOnDeletionBit: Int = 16

    /// The bits of `NSFetchRequestFlags`, lowest first.
    static var fetchFlags: [WritableKeyPath<FetchDefinition, Bool>] {
        [
            \.returnsDistinctResults, \.includesSubentities, \.includesPropertyValues, \.returnsObjectsAsFaults,
            \.includesPendingChanges,
        ]
    }

    // Keys of our own, for what Apple's compiler drops. Unarchivers pass over keys that they do not ask for.
    static let codeGenerationKey: String = "OCDCodeGeneration"
    static let usesScalarTypeKey: String = "OCDUsesScalarType"
    /// Where stores of format 1 have what Apple keeps under `NSCompositeElements`.
    static let format1ElementsKey: String = "OCDElements"
}
