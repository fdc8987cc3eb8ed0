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
        try openStore()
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
        try replacingObjects {
            if !isOwn(url) { try copy(source, to: package) }
        }
    }

    // MARK: Writing

    final func write(to url: URL, for operation: SaveOperation) async throws {
        if documentState.contains(.closed) {
            guard operation == .forCreating else {
                throw ErrorCode.fileWriteUnknown.error(
                    file: url, "The document is closed. Open it, or save it for creating.")
            }
            try package(at: url).create(allowingExisting: false)
            move(to: url)
            try openStore()
            changeState { $0.remove(.closed) }
        } else if !isOwn(url) {
            try await writeUntilSettled()
            let copy = package(at: url)
            try copy.create(allowingExisting: operation == .forOverwriting)
            try self.copy(package, to: copy)
            return try replacingObjects { move(to: url) }
        }
        try await writeInPlace()
    }

    final func writeChanges() async throws {
        if !documentState.contains(.closed), hasUnsavedChanges { try await writeInPlace() }
    }

    final func writeAndClose() async throws {
        guard !documentState.contains(.closed) else { return }
        try await writeUntilSettled()
        try closeStore()
    }

    /// The app goes on editing while the store is written, and those edits must not be lost with the objects.
    private func writeUntilSettled() async throws {
        // Blocks that were queued on the writer may have changes to make.
        await stack.context.parent?.perform(schedule: .enqueued) {}
        guard hasUnsavedChanges else { return }
        for _ in 0..<NSManagedObjectContext.roundLimit {
            try await writeInPlace()
            if changeCount == 0, !stack.hasChanges { return }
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
            stack.context.endUndoEvent()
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

    private func openStore() throws {
        try configurePersistentStoreCoordinator(
            for: package.storeURL, ofType: fileType ?? "", modelConfiguration: modelConfiguration,
            storeOptions: persistentStoreOptions)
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
