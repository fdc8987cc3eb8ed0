import Foundation
import OpenCoreDataSchema

extension Diagnostic {
    init(skipping version: ModelFile.Version) {
        self.init(
            .warning, path: version.url.path, line: 1,
            "This version is in Xcode 3's binary format and is left out, so its stores cannot be migrated. "
                + "To keep it, set its Tools Version to Xcode 4 or later in Xcode's File inspector.")
    }

    /// Only a warning, since real projects have such marks.
    init(brokenMark mark: URL, using version: ModelFile.Version) {
        self.init(
            .warning, path: mark.path, line: 1,
            "This file names no version of the model as the current one, so \"\(version.name)\" is taken. "
                + "No store will be made with it or migrated to it. Choose the current version in Xcode's File inspector."
        )
    }

    /// A failure to read a model or a mapping model, whose message has the file and any line moved to the front.
    init(_ error: any Error, inModel url: URL) {
        let path = (error as NSError).userInfo[NSFilePathErrorKey] as? String ?? url.path
        var message = String(error.localizedDescription.trimmingPrefix("\(path): "))
        let place = message.firstMatch(of: /: line (\d+)(?=: )/)
        let line = place.flatMap { Int($0.1) } ?? 1
        if let place { message.removeSubrange(place.range) }
        self.init(.error, path: path, line: line, message)
    }

    /// A failure to read or to check a version. The latter is put at the property or else the entity that it is about.
    init(_ error: any Error, in version: ModelFile.Version) {
        guard (error as NSError).userInfo[NSFilePathErrorKey] == nil else {
            self.init(error, inModel: version.url)
            return
        }
        let message = error.localizedDescription
        // The cause names what is missing first and the declaration at fault last. A suggestion may follow it.
        let cause = message.split(separator: ": ", maxSplits: 1).last?.split(separator: ". ").first ?? ""
        let lines = version.declarationLines
        let names = cause.matches(of: /\w+(?:\.\w+)?/).map { String($0.0) }.filter { lines[$0] != nil }
        let subject = names.last { $0.contains(".") } ?? names.last
        self.init(.error, path: version.url.child("contents").path, line: subject.flatMap { lines[$0] } ?? 1, message)
    }
}
