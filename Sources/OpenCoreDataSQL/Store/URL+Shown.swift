import Foundation

extension URL {
    package var isOfPostgres: Bool { scheme == "postgres" || scheme == "postgresql" }

    /// A file's path, or any other URL without its secrets.
    package var shown: String { isFileURL ? path : withoutSecrets }

    /// The URL as messages show it: without a password, or the parameters, among which there may be one.
    package var withoutSecrets: String {
        let (text, scheme) = (absoluteString, scheme ?? "")
        // A password that is not percent-encoded can be parsed as any other part of the URL, so drop everything up to
        // the last @.
        let rest = text.split(separator: "@").last.map { $0.count < text.count ? "\(scheme)://\($0)" : text } ?? text
        let hasSecretParameter = text.drop { $0 != "?" }.contains("@")
        return hasSecretParameter ? "\(scheme)://…" : String(rest.prefix { $0 != "?" && $0 != "#" })
    }
}
