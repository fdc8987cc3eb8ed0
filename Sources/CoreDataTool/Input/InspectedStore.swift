import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataSQLite
import OpenCoreDataStorage

/// A store that is open for reading: with the model that fits it or, failing that, with one inferred from its tables.
struct InspectedStore {
    let store: any Store
    /// Nil unless the model is inferred. It says so, and why.
    let inferenceNote: String?

    var isInferred: Bool { inferenceNote != nil }

    /// - Parameter modelPath: A model that is given has to fit.
    init(_ file: StoreFile, modelPath: String?) throws {
        do {
            (store, inferenceNote) = (try file.open(modelPath: modelPath), nil)
        } catch  where modelPath == nil && !file.isOnServer {
            var options = file.readingOptions
            guard let layout = try? SQLiteFile.inferLayout(at: file.url, key: file.key) else { throw error }
            (options.inferredLayout, options.ignoresVersionHashes) = (layout, true)
            store = try SQLiteFile.open(file.url, schema: layout.schema, options: options)
            let hasNone = (try? file.nearestModel(in: nil) == nil) == true
            inferenceNote =
                "\(file.url.lastPathComponent) \(hasNone ? "holds no model" : "holds a model that cannot be used"), so "
                + "names, types and links are inferred from its tables. Pass --model for the app's own."
        }
    }

    /// Opens a command's store, and says if its model is inferred.
    init(_ file: StoreFile, arguments: Arguments, messages: Output) throws {
        try self.init(file, modelPath: arguments.value(of: .model))
        if let inferenceNote { messages.note(inferenceNote) }
    }
}
