import Foundation
import OpenCoreDataCSQLite
import OpenCoreDataSQL
import OpenCoreDataSchema
import OpenCoreDataStorage

extension SQLiteConnection {
    /// Lets this connection write to a store in which Apple's framework maintains a derived attribute by triggers of a
    /// form that is not known. They stay in the file, and other connections run them as before.
    ///
    /// Such triggers may call functions that only that framework has. Stand-ins let statements compile, and since the
    /// store computes every derived value itself, the assignments of all triggers for derived attributes are left out.
    func muteUnknownTriggers(among names: [String], layout: Layout, for derivations: Derivations) throws {
        let unknown = layout.unknownTriggers(among: names, for: derivations)
        guard !unknown.isEmpty else { return }
        var (muted, others) = (Set<String>(), Set<String>())
        for row in try values("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'", as: [.text, .text]) {
            guard case .text(let name) = row[0], case .text(let definition) = row[1] else { continue }
            let calls = definition.matches(of: /\b(NS\w+)\s*\(/.wordBoundaryKind(.simple)).map { String($0.1) }
            if unknown.contains(name) { muted.formUnion(calls) } else { others.formUnion(calls) }
        }
        // Any other trigger would store what a stand-in gives it.
        for name in muted.subtracting(others) { try addFunction(name, argumentCount: -1) { _ in .null } }
        let status = sqlite3_set_authorizer(
            handle,
            { _, action, _, _, _, trigger in
                let isDeriving = trigger.map { String(cString: $0).hasPrefix("Z_DA_") } ?? false
                return action == SQLITE_UPDATE && isDeriving ? SQLITE_IGNORE : SQLITE_OK
            }, nil)
        try check(status)
    }
}
