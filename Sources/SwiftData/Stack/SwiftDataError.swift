import Foundation

/// Why a container could not be made, or the history not be read.
///
/// It equals one of the constants. As an `NSError` it has Core Data's code, and its description names the cause.
public struct SwiftDataError: Error, Hashable {
    private let name: String
    private var cause: NSError?

    /// The schema is not valid, or a store could not be opened or migrated.
    public static let loadIssueModelContainer: SwiftDataError = SwiftDataError(name: "loadIssueModelContainer")
    /// A configuration's schema has a model that the container's lacks.
    public static let configurationSchemaNotFoundInContainerSchema: SwiftDataError = SwiftDataError(
        name: "configurationSchemaNotFoundInContainerSchema")
    /// Two configurations name one store.
    public static let duplicateConfiguration: SwiftDataError = SwiftDataError(name: "duplicateConfiguration")
    /// A configuration's name is not that of one file.
    public static let configurationFileNameContainsInvalidCharacters: SwiftDataError = SwiftDataError(
        name: "configurationFileNameContainsInvalidCharacters")
    /// The history after the token has been deleted, or belongs to another store.
    public static let historyTokenExpired: SwiftDataError = SwiftDataError(name: "historyTokenExpired")

    /// Never thrown here, since what the store cannot answer is answered in memory.
    public static let unsupportedPredicate: SwiftDataError = SwiftDataError(name: "unsupportedPredicate")
    /// Never thrown here, for the same reason.
    public static let unsupportedKeyPath: SwiftDataError = SwiftDataError(name: "unsupportedKeyPath")
    /// Never thrown here, for the same reason.
    public static let unsupportedSortDescriptor: SwiftDataError = SwiftDataError(name: "unsupportedSortDescriptor")
    /// Never thrown here: a save throws Core Data's validation error.
    public static let modelValidationFailure: SwiftDataError = SwiftDataError(name: "modelValidationFailure")
    /// Never thrown here, since a model keeps its context alive.
    public static let missingModelContext: SwiftDataError = SwiftDataError(name: "missingModelContext")

    func because(_ cause: any Error) -> SwiftDataError {
        cause as? SwiftDataError ?? SwiftDataError(name: name, cause: cause as NSError)
    }

    /// Whether both are of one kind, whatever their causes.
    public static func == (lhs: SwiftDataError, rhs: SwiftDataError) -> Bool { lhs.name == rhs.name }

    /// Lets `catch` name a constant.
    public static func ~= (lhs: SwiftDataError, rhs: any Error) -> Bool { lhs == rhs as? SwiftDataError }

    /// Agrees with `==`.
    public func hash(into hasher: inout Hasher) { hasher.combine(name) }
}

extension SwiftDataError: CustomNSError, LocalizedError, CustomStringConvertible {
    /// Core Data's.
    public static var errorDomain: String { NSCocoaErrorDomain }
    /// That of the cause.
    public var errorCode: Int { cause?.code ?? ErrorCode.general.rawValue }
    /// The description, and the cause as the underlying error.
    public var errorUserInfo: [String: Any] {
        var userInfo: [String: Any] = [NSLocalizedDescriptionKey: description]
        userInfo[NSUnderlyingErrorKey] = cause
        return userInfo
    }
    /// The same as `description`.
    public var errorDescription: String? { description }
    /// The cause, and the way out.
    public var description: String { cause?.localizedDescription ?? name }
}
