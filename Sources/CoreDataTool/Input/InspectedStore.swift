import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataSQLite
import OpenCoreDataSchema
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
            self.init(store: try file.open(modelPath: modelPath))
        } catch  where modelPath == nil {
            let hasNone = (try? file.nearestModel(in: nil) == nil) == true
            guard
                let inferred = try Self(
                    inferring: file, because: hasNone ? "holds no model" : "holds a model that cannot be used")
            else { throw error }
            self = inferred
        }
    }

    /// With another store's model, which has to fit.
    init(_ file: StoreFile, model: ModelDefinition) throws {
        self.init(store: try file.open(with: file.candidate(model, version: nil)))
    }

    private init(store: any Store) { (self.store, inferenceNote) = (store, nil) }

    /// Nil if the tables tell no model.
    init?(inferring file: StoreFile, because reason: String) throws {
        guard !file.isOnServer, let layout = try? SQLiteFile.inferLayout(at: file.url, key: file.key) else {
            return nil
        }
        var options = file.readingOptions
        (options.inferredLayout, options.ignoresVersionHashes) = (layout, true)
        store = try SQLiteFile.open(file.url, schema: layout.schema, options: options)
        inferenceNote =
            "\(file.url.lastPathComponent) \(reason), so names, types and links are inferred from its tables. Pass --model for the app's own."
    }

    /// Opens a command's store, and says if its model is inferred.
    init(_ file: StoreFile, arguments: Arguments, messages: Output) throws {
        try self.init(file, modelPath: arguments.value(of: .model))
        if let inferenceNote { messages.note(inferenceNote) }
    }
}
