import Foundation
import OpenCoreDataFoundation
import OpenCoreDataSchema
import OpenCoreDataStorage

/// One attempt to import a file, in one transaction: objects, then links, then checks.
final class ImportRun {
    struct Options {
        /// What `--key` names.
        var keys: [String] = []
        var validates: Bool = true
    }

    struct Summary {
        let added: Int
        let updated: Int
        /// Whether an object could not have the ID that the file gives it.
        let hasRenumbered: Bool
        let oddities: Oddities
        /// How many values the file marks as unreadable.
        let skippedCount: Int
    }

    enum Stage {
        case objects, links
    }

    /// Records that the store refused together. It does not say which one was at fault.
    private struct RefusedPage: Error {
        let stage: Stage
        let ordinals: ClosedRange<Int>
    }

    let file: ImportFile
    let survey: Survey
    let options: Options
    let transaction: any StoreTransaction
    let reader: any StoreReader
    let schema: Schema
    /// By ordinal.
    var keys: [ObjectKey] = []
    var isNew: [Bool] = []
    /// Whether a record is one of an export that goes back under its own ID. Its object is then made as it was, even
    /// where it broke the model's rules, as objects in Apple's own stores do.
    var isRestored: [Bool] = []
    var hasRenumbered: Bool = false
    var oddities: Oddities = Oddities()
    var skippedCount: Int = 0
    /// False for as long as the rows that were written show that the objects are valid. The file is then not read again.
    var needsChecking: Bool
    /// The identities of the file's objects. They are gathered on first use, once all are written.
    private(set) lazy var added: Set<ObjectKey> = identities { isNew[$0] }
    private(set) lazy var updated: Set<ObjectKey> = identities { !isNew[$0] }
    private(set) lazy var restored: Set<ObjectKey> = identities { isRestored[$0] }

    private init(file: ImportFile, survey: Survey, options: Options, transaction: any StoreTransaction) {
        (self.file, self.survey, self.options, self.transaction) = (file, survey, options, transaction)
        (reader, schema) = (transaction.reader, transaction.reader.schema)
        needsChecking =
            survey.hasLinks
            || schema.properties.contains { $0.isDerived || $0.kind == .toMany && ModelRules.limits($0) }
    }

    /// Imports everything or nothing. After a refusal it starts again and writes that page record by record, to name
    /// the line.
    static func run(_ file: ImportFile, survey: Survey, options: Options, into store: any BulkStore) throws -> Summary {
        var refused: [RefusedPage] = []
        while true {
            do {
                return try store.withTransaction(as: Author(name: "coredata import")) {
                    try ImportRun(file: file, survey: survey, options: options, transaction: $0).run(refused: refused)
                }
            } catch let page as RefusedPage {
                refused.append(page)
            }
        }
    }

    @discardableResult func apply(_ changes: ChangeSet, of page: [ImportItem], in stage: Stage) throws -> KeyAssignment
    {
        func refusal(_ message: String, with properties: [Property] = []) -> any Error {
            guard page.count > 1 else { return page[0].problem(message, with: properties) }
            return RefusedPage(stage: stage, ordinals: page[0].ordinal...page[page.count - 1].ordinal)
        }
        do {
            return try transaction.apply(changes)
        } catch SaveConflict.uniqueness(let entity, let properties) {
            let names = properties.map(\.name).joined(separator: " and ")
            let hint = options.keys.isEmpty && stage == .objects ? " To update a stored object, pass --key." : ""
            throw refusal(
                "Another \(entity.name) has the same \(names), which must be unique.\(hint)", with: properties)
        } catch is SaveConflict {
            throw ErrorCode.mergeConflict.error("Another writer changed these objects meanwhile. Nothing was imported.")
        } catch let error as NSError
            where [.referentialIntegrity, .constraintConflict].contains(ErrorCode(rawValue: error.code))
        {
            throw refusal(error.localizedDescription)
        }
    }

    private func run(refused: [RefusedPage]) throws -> Summary {
        func isAlone(in stage: Stage) -> @Sendable (Int) -> Bool {
            { ordinal in refused.contains { $0.stage == stage && $0.ordinals.contains(ordinal) } }
        }
        do {
            var objects = try ObjectStage(self)
            try file.forEachPage("Writing objects", isAlone: isAlone(in: .objects)) { try objects.write($0) }
        }
        var links = LinkStage(self)
        if survey.hasLinks {
            try file.forEachPage("Writing links", isAlone: isAlone(in: .links)) { try links.write($0) }
        }
        if needsChecking { try check(&links) }
        let newCount = isNew.count { $0 }
        return Summary(
            added: newCount, updated: keys.count - newCount, hasRenumbered: hasRenumbered, oddities: oddities,
            skippedCount: skippedCount)
    }

    private func check(_ links: inout LinkStage) throws {
        let checks = CheckStage(run: self)
        let stamps = try Derivations(schema).all.filter { $0.operand == nil }.map(\.attribute)
        try file.forEachPage("Checking") { page in
            let rows = try reader.rowsByIdentity(for: page.map { keys[$0.ordinal] })
            try links.check(page, rows: rows)
            if options.validates { try checks.check(page, rows: rows) }
            for stamp in stamps { try restore(stamp, in: page) }
        }
        if options.validates { try checks.check(sideEffects: links.sideEffects) }
    }

    private func identities(where includes: (Int) -> Bool) -> Set<ObjectKey> {
        Set(keys.indices.filter(includes).lazy.map { self.schema.identity(of: self.keys[$0]) })
    }

    /// The store computes derived values, but a new object keeps the time of saving that the file gives it.
    private func restore(_ stamp: Property, in page: [ImportItem]) throws {
        let rows: [Row] = try page.filter { isNew[$0.ordinal] }.compactMap { item in
            guard let cell = item.attributes.first(where: { $0.path.property == stamp })?.cell,
                cell.column == nil || !cell.value.isNull
            else { return nil }
            var row = Row(key: keys[item.ordinal], cellCount: item.entity.cells.count)
            try cell.locating { try survey.parser.assign(cell.value, to: stamp, in: &row) }
            return row
        }
        try transaction.overwrite(stamp, in: rows)
    }
}
