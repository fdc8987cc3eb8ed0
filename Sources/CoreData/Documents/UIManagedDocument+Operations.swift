import Foundation
import OpenCoreDataFoundation

extension UIManagedDocument {
    final var package: DocumentPackage { package(at: fileURL) }

    final func enqueue(_ completion: ((Bool) -> Void)?, _ operation: @escaping @MainActor () async throws -> Void) {
        lastOperation = Task { [lastOperation] in
            await lastOperation?.value
            do {
                try await operation()
            } catch {
                handleError(error, userInteractionPermitted: true)
                return completion?(false) ?? ()
            }
            completion?(true)
        }
    }

    final func outcome(of start: (((Bool) -> Void)?) -> Void) async -> Bool {
        await withCheckedContinuation { continuation in start { continuation.resume(returning: $0) } }
    }

    /// The timer does not keep the document alive.
    final func scheduleAutosave() {
        guard pendingAutosave == nil, !documentState.contains(.closed) else { return }
        pendingAutosave = Task { [weak self, autosaveDelay] in
            guard (try? await Task.sleep(for: autosaveDelay)) != nil else { return }
            self?.pendingAutosave = nil
            self?.autosave(completionHandler: nil)
        }
    }

    // MARK: Reading

    final func read() throws {
        try package.requireStore()
        try openStore(of: package)
        do {
            try package.readAdditionalContent(readAdditionalContent)
        } catch {
            // Left open, the next save would replace the content that could not be read.
            try closeStore()
            throw error
        }
        fileModificationDate = package.modificationDate
        changeState { $0.remove([.closed, .savingError]) }
        if hasUnsavedChanges { scheduleAutosave() }
    }

    final func read(replacingWith url: URL) throws {
        let source = package(at: url)
        try source.requireStore()
        if !isOwn(url) { try checkStore(of: source) }
        try replacingObjects {
            if !isOwn(url) { try copy(source, to: package) }
        }
    }

    // MARK: Writing

    final func write(to url: URL, for operation: SaveOperation) async throws {
        let isClosed = documentState.contains(.closed)
        guard isClosed || !isOwn(url) else { return try await writeInPlace() }
        guard !isClosed || operation == .forCreating else {
            throw ErrorCode.fileWriteUnknown.error(
                file: url, "The document is closed. Open it, or save it for creating.")
        }
        let destination = package(at: url)
        try destination.create(allowingExisting: operation == .forOverwriting)
        defer { destination.removeIfEmpty() }
        guard isClosed else { return try await move(toCopyIn: destination) }
        try openStore(of: destination)
        move(to: url)
        changeState { $0.remove(.closed) }
        try await writeInPlace()
    }

    private func move(toCopyIn destination: DocumentPackage) async throws {
        try await writeAndCloseStore()
        var failure: (any Error)?
        // Without a copy, the document opens its own package again.
        try replacingObjects {
            do {
                try copy(package, to: destination)
                move(to: destination.url)
            } catch {
                failure = error
            }
        }
        if let failure { throw failure }
    }

    final func writeChanges() async throws {
        if !documentState.contains(.closed), hasUnsavedChanges { try await writeInPlace() }
    }

    final func writeAndClose() async throws {
        guard !documentState.contains(.closed) else { return }
        try await writeAndCloseStore()
        try closeStore()
    }

    /// The app goes on editing while the store is written, and those edits must not be lost with the objects.
    private func writeAndCloseStore() async throws {
        for _ in 0..<ObjectGraph.roundLimit {
            if hasUnsavedChanges || stack.hasChanges { try await writeInPlace() }
            if changeCount == 0, try stack.closeIfSaved() { return }
        }
        throw ErrorCode.recursiveSave.error(file: fileURL, "Each save of the document changed it again.")
    }

    /// Whatever fails, the package keeps its last good contents.
    private func writeInPlace() async throws {
        pendingAutosave.take()?.cancel()
        do {
            let content = try contents(forType: savingFileType ?? "")
            // An override need not have called `super`.
            try stack.passChangesToWriter()
            stack.context.graph.endUndoEvent()
            let count = changeCount
            let draft = try package.draftAdditionalContent {
                try writeAdditionalContent(content, to: $0, originalContentsURL: fileURL)
            }
            try await stack.write()
            try draft.commit()
            changeCount -= count
        } catch {
            changeState { $0.insert(.savingError) }
            scheduleAutosave()
            throw error
        }
        // A merge policy may have decided against the context's values.
        stack.context.processPendingChanges()
        fileModificationDate = package.modificationDate
        changeState { $0.remove(.savingError) }
    }

    // MARK: The store

    private func package(at url: URL) -> DocumentPackage {
        DocumentPackage(url: url, storeName: Self.persistentStoreName)
    }

    private func isOwn(_ url: URL) -> Bool {
        url.resolvingSymlinksInPath().path == fileURL.resolvingSymlinksInPath().path
    }

    private func openStore(of package: DocumentPackage) throws {
        guard !stack.coordinator.managedObjectModel.entities.isEmpty else {
            throw ErrorCode.storeOpen.error(
                file: package.url,
                "The document has no model. Ship the program with its resources, or override managedObjectModel.")
        }
        try configurePersistentStoreCoordinator(
            for: package.storeURL, ofType: package.url.pathExtension, modelConfiguration: modelConfiguration,
            storeOptions: persistentStoreOptions)
        stack.context.processPendingChanges()
    }

    /// A store that cannot be opened must not replace the document's own.
    private func checkStore(of package: DocumentPackage) throws {
        let coordinator = NSPersistentStoreCoordinator(managedObjectModel: stack.coordinator.managedObjectModel)
        let options = (persistentStoreOptions ?? [:]).merging([NSReadOnlyPersistentStoreOption: true]) { $1 }
        func open(_ url: URL, options: [AnyHashable: Any]?) throws {
            try coordinator.remove(
                coordinator.addPersistentStore(
                    ofType: persistentStoreType(forFileType: fileType ?? ""), configurationName: modelConfiguration,
                    at: url, options: options))
        }
        do {
            try open(package.storeURL, options: options)
        } catch let error as NSError where error.code == NSPersistentStoreIncompatibleVersionHashError {
            // Only a trial on a copy shows whether it will migrate.
            let trial = try ScratchFolder()
            defer { withExtendedLifetime(trial) {} }
            let key = persistentStoreOptions?[NSSQLiteEncryptionKeyOption].map { [NSSQLiteEncryptionKeyOption: $0] }
            try coordinator.replacePersistentStore(
                at: trial.storeURL, destinationOptions: key, withPersistentStoreFrom: package.storeURL,
                sourceOptions: key, type: .sqlite)
            try open(trial.storeURL, options: persistentStoreOptions)
        }
    }

    private func closeStore() throws {
        pendingAutosave.take()?.cancel()
        try stack.close()
        changeCount = 0
        changeState { $0 = $0.subtracting(.savingError).union(.closed) }
    }

    /// The document is closed if the store cannot be opened again.
    private func replacingObjects(_ change: () throws -> Void) throws {
        changeState { $0.insert(.editingDisabled) }
        disableEditing()
        defer {
            if stack.coordinator.persistentStores.isEmpty { changeState { $0.insert(.closed) } }
            changeState { $0.remove(.editingDisabled) }
            enableEditing()
        }
        try stack.close()
        changeCount = 0
        try change()
        try read()
    }

    private func copy(_ source: DocumentPackage, to destination: DocumentPackage) throws {
        try destination.create(allowingExisting: true)
        try destination.narrowRights(toThoseOf: source)
        let draft = try destination.draftAdditionalContent { target in
            try source.readAdditionalContent { try FileManager.default.copyItem(at: $0, to: target) }
        }
        try stack.coordinator.replacePersistentStore(
            at: destination.storeURL, destinationOptions: persistentStoreOptions,
            withPersistentStoreFrom: source.storeURL,
            sourceOptions: persistentStoreOptions, ofType: persistentStoreType(forFileType: fileType ?? ""))
        try draft.commit(removingOld: true)
    }
}
