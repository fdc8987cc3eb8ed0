import Foundation

// The keys in the `userInfo` of errors.
public let NSDetailedErrorsKey: String = "NSDetailedErrors"
public let NSValidationObjectErrorKey: String = "NSValidationErrorObject"
public let NSValidationKeyErrorKey: String = "NSValidationErrorKey"
public let NSValidationValueErrorKey: String = "NSValidationErrorValue"
public let NSValidationPredicateErrorKey: String = "NSValidationErrorPredicate"
public let NSAffectedObjectsErrorKey: String = "NSAffectedObjectsErrorKey"
/// Holds SQLite's own result code.
public let NSSQLiteErrorDomain: String = "NSSQLiteErrorDomain"

// The codes of errors in `NSCocoaErrorDomain`.
public let NSManagedObjectValidationError: Int = 1550
public let NSManagedObjectConstraintValidationError: Int = 1551
public let NSValidationMultipleErrorsError: Int = 1560
public let NSValidationMissingMandatoryPropertyError: Int = 1570
public let NSValidationRelationshipLacksMinimumCountError: Int = 1580
public let NSValidationRelationshipExceedsMaximumCountError: Int = 1590
public let NSValidationRelationshipDeniedDeleteError: Int = 1600
public let NSValidationNumberTooLargeError: Int = 1610
public let NSValidationNumberTooSmallError: Int = 1620
public let NSValidationDateTooLateError: Int = 1630
public let NSValidationDateTooSoonError: Int = 1640
public let NSValidationInvalidDateError: Int = 1650
public let NSValidationStringTooLongError: Int = 1660
public let NSValidationStringTooShortError: Int = 1670
public let NSValidationStringPatternMatchingError: Int = 1680
public let NSValidationInvalidURIError: Int = 1690
public let NSManagedObjectContextLockingError: Int = 132000
public let NSPersistentStoreCoordinatorLockingError: Int = 132010
public let NSManagedObjectReferentialIntegrityError: Int = 133000
public let NSManagedObjectExternalRelationshipError: Int = 133010
public let NSManagedObjectMergeError: Int = 133020
public let NSManagedObjectConstraintMergeError: Int = 133021
public let NSPersistentStoreInvalidTypeError: Int = 134000
public let NSPersistentStoreTypeMismatchError: Int = 134010
public let NSPersistentStoreIncompatibleSchemaError: Int = 134020
public let NSPersistentStoreSaveError: Int = 134030
public let NSPersistentStoreIncompleteSaveError: Int = 134040
public let NSPersistentStoreSaveConflictsError: Int = 134050
public let NSCoreDataError: Int = 134060
public let NSPersistentStoreOperationError: Int = 134070
public let NSPersistentStoreOpenError: Int = 134080
public let NSPersistentStoreTimeoutError: Int = 134090
public let NSPersistentStoreUnsupportedRequestTypeError: Int = 134091
public let NSPersistentStoreIncompatibleVersionHashError: Int = 134100
public let NSMigrationError: Int = 134110
public let NSMigrationConstraintViolationError: Int = 134111
public let NSMigrationCancelledError: Int = 134120
public let NSMigrationMissingSourceModelError: Int = 134130
public let NSMigrationMissingMappingModelError: Int = 134140
public let NSMigrationManagerSourceStoreError: Int = 134150
public let NSMigrationManagerDestinationStoreError: Int = 134160
public let NSEntityMigrationPolicyError: Int = 134170
public let NSSQLiteError: Int = 134180
public let NSInferredMappingModelError: Int = 134190
public let NSPersistentHistoryTokenExpiredError: Int = 134301
