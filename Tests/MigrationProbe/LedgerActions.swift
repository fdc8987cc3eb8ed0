import CoreData

/// What the probe does to a `Ledger`.
struct LedgerActions {
    let url: URL
    let journal: String

    /// Saves until it is killed, and acknowledges each save.
    func saveForever() throws {
        Probe.say("opening")
        let ledger = Ledger(at: url, journal: journal, isFlushed: true)
        try ledger.open()
        Probe.say("saving")
        while true { Probe.say("saved \(try ledger.advance())") }
    }

    /// Is killed at one of the writes of a save, or of closing the store after it.
    func saveAndClose(killedAt point: Int) throws {
        let ledger = Ledger(at: url, journal: journal, isFlushed: true)
        try ledger.open()
        _ = try Fault.kill.striking(at: point) {
            Probe.say("saved \(try ledger.advance())")
            try ledger.close()
        }
    }

    /// Fails each write of a save in turn, in a new copy of the store's folder, and retries.
    func failEachWriteOfSave(with fault: Fault) throws {
        try forEachPoint { point, url in
            let ledger = Ledger(at: url, journal: journal, isFlushed: true)
            try ledger.open()
            let number = try ledger.prepare()
            guard let result = try fault.striking(at: point, ledger.save) else { return nil }
            if case .failure = result {
                guard ledger.context.performAndWait({ ledger.context.hasChanges }) else {
                    throw Ledger.Mismatch("The changes are no longer pending.")
                }
                try require(url, toHave: number - 1)
                try ledger.save()
            }
            try ledger.close()
            try require(url, toHave: number).checkForLeftovers(after: number)
            return result
        }
    }

    /// Fails each write of making a store in turn. A save must then throw, and work once the store has opened.
    func failEachWriteOfCreation(with fault: Fault) throws {
        try forEachPoint { point, url in
            let ledger = Ledger(at: url, journal: journal, isFlushed: true)
            guard let result = try fault.striking(at: point, ledger.open) else { return nil }
            if case .failure = result {
                ledger.context.performAndWait {
                    _ = NSEntityDescription.insertNewObject(forEntityName: "Book", into: ledger.context)
                }
                guard case .failure = Result(catching: ledger.save) else {
                    throw Ledger.Mismatch("A save without a store did not throw.")
                }
                try ledger.open()
            }
            try ledger.advance()
            try require(url, toHave: 1)
            return result
        }
    }

    /// Fails each write of copying the store to `Copy.sqlite` in turn. That is missing, or has one save less.
    func failEachWriteOfCopy(with fault: Fault) throws {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: NSManagedObjectModel())
        let saves = try count(at: url)
        try forEachPoint { point, url in
            let folder = url.deletingLastPathComponent()
            let target = folder.appendingPathComponent("Copy.sqlite")
            let existed = FileManager.default.fileExists(atPath: target.path)
            // An open store keeps its log, and a copy of the folder then shows what a crash would leave.
            let holder = Ledger(at: target, journal: journal)
            if existed { try holder.open() }
            let result = try fault.striking(at: point) {
                try coordinator.replacePersistentStore(at: target, withPersistentStoreFrom: url, type: .sqlite)
            }
            guard let result else { return nil }
            let crashed = URL(fileURLWithPath: folder.path + "-crashed")
            try FileManager.default.copyItem(at: folder, to: crashed)
            defer { try? FileManager.default.removeItem(at: crashed) }
            try holder.close()
            let left = crashed.appendingPathComponent(target.lastPathComponent)
            if case .success = result {
                try require(left, toHave: saves)
            } else if existed {
                try require(left, toHave: saves - 1)
            } else if FileManager.default.fileExists(atPath: left.path) {
                throw Ledger.Mismatch("A copy that failed is there.")
            }
            return result
        }
    }

    private func count(at url: URL) throws -> Int {
        let ledger = Ledger(at: url, journal: journal)
        try ledger.open()
        defer { try? ledger.close() }
        return try ledger.check()
    }

    /// Prints how each point ended, until the body gives nil.
    private func forEachPoint(_ body: (Int, URL) throws -> Result<Void, any Error>?) throws {
        let folder = url.deletingLastPathComponent()
        for point in 1... {
            let copy = URL(fileURLWithPath: "\(folder.path)-\(point)")
            try FileManager.default.copyItem(at: folder, to: copy)
            defer { try? FileManager.default.removeItem(at: copy) }
            switch try body(point, copy.appendingPathComponent(url.lastPathComponent)) {
            case nil: return
            case .success: Probe.say("passed")
            case .failure(let error): Probe.say("refused \((error as NSError).code) \(error.localizedDescription)")
            }
        }
    }

    /// Looks through a stack of its own.
    @discardableResult private func require(_ url: URL, toHave saves: Int) throws -> Ledger {
        let ledger = Ledger(at: url, journal: journal)
        try ledger.open()
        let found = try ledger.check()
        try ledger.close()
        guard found == saves else { throw Ledger.Mismatch("The store has \(found) saves, and not \(saves).") }
        return ledger
    }
}
