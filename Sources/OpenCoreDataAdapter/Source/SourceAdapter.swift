import Foundation
import OpenCoreDataSchema
import SwiftParser
import SwiftSyntax

/// Rewrites what only compiles with Objective-C into plain Swift.
///
/// It reads a whole target at once, because a class and its extensions may be in different files. Every change is made
/// at a syntax node and stays on that node's line, so that the compiler's messages point into the user's own files.
package struct SourceAdapter {
    /// Modules that model layers often import without need. On Apple's platforms each of them brings Foundation along.
    package static let appleOnlyModules: Set<String> = [
        "AppKit", "AVFoundation", "CloudKit", "Cocoa", "Combine", "Contacts", "CoreFoundation", "CoreGraphics",
        "CoreImage", "CoreLocation", "CoreServices", "CoreSpotlight", "Darwin", "MapKit", "MobileCoreServices",
        "ObjectiveC", "os", "OSLog", "Photos", "QuartzCore", "Security", "SwiftData", "SwiftUI", "UIKit",
        "UniformTypeIdentifiers", "WatchKit", "WidgetKit",
    ]

    private let files: [SourceFile]
    private let models: [Schema]
    private let importableModules: Set<String>
    private let inheritsCombine: Bool
    private let dependencyFolders: [String: URL]

    /// - Parameter importableModules: The modules of the target's dependencies.
    package init(
        files: [SourceFile], models: [Schema], importableModules: Set<String>, dependencyFolders: [String: URL] = [:],
        inheritsCombine: Bool = false
    ) {
        self.dependencyFolders = dependencyFolders
        self.inheritsCombine = inheritsCombine
        self.files = files
        self.models = models
        self.importableModules = importableModules
    }

    /// One text for each file, in order, and one more with what the module needs once.
    ///
    /// - Parameter statements: What else the module does when the program is loaded.
    package func adapt(runningAtLoad statements: [String] = []) -> (
        texts: [String], shared: String, diagnostics: [Diagnostic]
    ) {
        let documents = files.map(Document.init)
        let index = TargetIndex(documents)
        let dependencies = DependencyTypes(folders: dependencyFolders)
        for document in documents {
            ImportWriter(document, index: index, dependencies: dependencies).walk(document.tree)
            AttributeRewriter(document, importableModules: importableModules).walk(document.tree)
            SetCastRewriter(document, index: index).walk(document.tree)
            ExpressionRewriter(document, index: index).walk(document.tree)
        }
        ManagedMemberRewriter(index: index).rewrite()
        OverrideRewriter(index: index).rewrite()
        ObserverRewriter(index: index).rewrite()
        InitializerRewriter(index: index).rewrite()
        OptionalRequirementRewriter(index: index).rewrite()
        DefaultsWriter(index: index).write()
        XCTestWriter(index: index).write()
        let combine = CombineWriter(index: index, importableModules: importableModules, isInherited: inheritsCombine)
        let shared =
            ["@_exported import CoreData"] + combine.write()
            + RegistrationWriter(index: index).write(adding: statements)
        ManagedPropertyChecker(index: index, models: models).check()
        return (documents.map(\.output), shared.joined(separator: "\n\n") + "\n", documents.flatMap(\.diagnostics))
    }
}
