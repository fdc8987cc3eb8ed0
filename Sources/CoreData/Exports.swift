@_exported import Foundation
@_exported import OpenCoreDataFoundation

// Linux's Foundation has unusable types of these names. Importing ours by name makes them win in every client.
@_exported import class OpenCoreDataFoundation.NSComparisonPredicate
@_exported import class OpenCoreDataFoundation.NSCompoundPredicate
@_exported import class OpenCoreDataFoundation.NSExpression
@_exported import class OpenCoreDataFoundation.NSPredicate
@_exported import class OpenCoreDataFoundation.NSSortDescriptor
