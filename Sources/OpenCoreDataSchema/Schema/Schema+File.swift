import Foundation
import OpenCoreDataFoundation

extension Schema {
    /// Checks a definition that was read from a file.
    ///
    /// - Throws: An error that names the file as well as what makes the model unusable.
    package convenience init(_ definition: ModelDefinition, file: URL) throws {
        do {
            try self.init(definition)
        } catch {
            throw ErrorCode.fileReadCorrupt.error(file: file, error.localizedDescription)
        }
    }
}
