import CoreData
import Foundation
import OpenCoreDataCommandLine
import OpenCoreDataFoundation

struct MigrateCommand: Command {
    private static let version = Option(
        name: "--to", placeholder: "VERSION", help: "The version's name. The default is the model's current one.")
    private static let mappings = Option(
        name: "--mappings", placeholder: "DIR",
        help: "Where mapping models are, at any depth. The default is the model's folder. Repeatable.",
        isRepeatable: true)
    private static let mapping = Option(
        name: "--mapping", placeholder: "NAME", help: "The one to take of several for a step. Repeatable.",
        isRepeatable: true)
    private static let dryRun = Option(
        name: "--dry-run", help: "Print the steps and the data that they would drop, and change nothing.")

    static let syntax = Syntax(
        name: "migrate", summary: "Take a store to another version of its model.", operands: ["STORE"],
        options: [.requiredModel, .keyFile, version, mappings, mapping, dryRun],
        details: """
            Every mapping model on the way is used, and the other steps are inferred.
            After an error, Ctrl-C or a kill, the store is as it was.
            """,
        example: "coredata migrate Library.sqlite --model Library.xcdatamodeld --dry-run")

    private let request: MigrationRequest

    init(_ arguments: Arguments) throws(UsageError) {
        request = MigrationRequest(
            storePath: arguments.operands[0], keySource: KeySource(arguments),
            modelPath: arguments.values(of: .requiredModel)[0],
            version: arguments.value(of: Self.version), mappingPaths: arguments.values(of: Self.mappings),
            preferredMappings: arguments.values(of: Self.mapping), isDryRun: arguments.contains(Self.dryRun))
    }

    func run(output: Output, messages: Output) throws {
        let (plan, target) = try request.plan(note: messages.note)
        guard !plan.steps.isEmpty else {
            return try output.write(escaping: ["The store is already at \(target), and needs no migration."])
        }
        let isDryRun = request.isDryRun
        if isDryRun { try output.write(escaping: plan.lines()) }
        try Self.refusePolicies(in: plan)
        if !isDryRun {
            try Self.run(plan, messages: messages)
            try output.write(escaping: plan.lines(isDone: true))
        }
        let isWhole = plan.steps.allSatisfy(\.droppedData.isEmpty)
        let summary =
            isDryRun
            ? "This was a dry run, and the store is unchanged.\(isWhole ? " No data would be dropped." : "")"
            : "The store is now at \(target).\(isWhole ? " No data were dropped." : "")"
        try output.write(escaping: [summary])
    }

    private static func run(_ plan: MigrationPlan, messages: Output) throws {
        let labels = plan.steps.enumerated().map {
            "Step \($0 + 1) of \(plan.steps.count): \($1.sourceVersion) to \($1.destinationVersion)"
        }
        let bar = ProgressBar(on: messages)
        do {
            defer { bar.clear() }
            try Interruption.watching {
                // Another writer may keep the first step waiting.
                bar.show(0, label: labels[0])
                try plan.run { fraction in
                    try Interruption.check()
                    // Each step has an equal share. A boundary may come out a little short.
                    let step = Int(fraction * Double(labels.count) + 1e-9)
                    bar.show(fraction, label: labels[min(step, labels.count - 1)])
                }
            }
        } catch {
            messages.note("The migration has stopped, and has changed nothing.")
            try Interruption.check()
            throw error
        }
    }

    private static func refusePolicies(in plan: MigrationPlan) throws {
        guard let step = plan.steps.first(where: { !$0.policyNames.isEmpty }) else { return }
        throw ErrorCode.entityMigrationPolicy.error(
            "The mapping \(step.mappingNames.joined(separator: " and ")), from \(step.sourceVersion) to "
                + "\(step.destinationVersion), needs the policy \(step.policyNames.joined(separator: " and ")), which "
                + "is the app's own code. Migrate from the app, with ModelVersions.migrateStore(at:).")
    }
}
