// swift-format-ignore-file: AllPublicDeclarationsHaveDocumentation

@available(*, unavailable, message: "It needs SwiftUI. Use ModelContext.results(for:), or fetch(_:).")
@attached(peer)
public macro Query() = #externalMacro(module: "OpenCoreDataMacros", type: "MarkerMacro")

@available(*, unavailable, message: "Use a SQLite, in-memory or PostgreSQL ModelConfiguration.")
public protocol DataStore: AnyObject {}

@available(*, unavailable, message: "Use a SQLite, in-memory or PostgreSQL ModelConfiguration.")
public protocol DataStoreConfiguration {}
