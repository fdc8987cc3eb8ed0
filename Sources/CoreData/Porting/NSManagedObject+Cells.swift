import OpenCoreDataSchema
import OpenCoreDataStorage

/// The short way from an accessor to the row. Whatever an ordinary access does not need is kept out of line.
extension NSManagedObject {
    typealias Cell = ManagedKeyTable.Entry

    /// Starts an access.
    @inline(__always)
    final func cell(for key: _ManagedKey) -> Cell {
        guard let cell = runtime.keys[key] else { refuse(key) }
        if isFaultOrWatched || runtime.checksQueue { prepareAccess(to: cell) }
        return cell
    }

    final func property(of cell: Cell) -> Property { runtime.entity.properties[Int(cell.index)] }

    /// What the row holds, if the property has a cell of one of these forms. Otherwise the long way must be taken.
    @inline(__always)
    final func kind(of cell: Cell, if fits: (ManagedKeyTable.Form) -> Bool) -> Row.Kind? {
        cell.slot >= 0 && fits(cell.form) ? row.kind(at: cell.slot) : nil
    }

    /// False, with nothing changed, unless the property has a cell of one of these forms.
    @inline(__always)
    final func write(_ cell: Cell, if fits: (ManagedKeyTable.Form) -> Bool, _ set: (inout Row, _ slot: Int) -> Void)
        -> Bool
    {
        guard cell.slot >= 0, fits(cell.form) else { return false }
        if !cell.isPrimitive, watchers != nil || state.preparesChanges { prepareChange(of: cell) }
        prepareCellChange()
        set(&row, cell.slot)
        if cell.isPrimitive {
            noteUntrackedChange()
        } else {
            noteChange()
            didFinishChange()
        }
        return true
    }

    @inline(__always)
    private var isFaultOrWatched: Bool { state.isFault || watchers != nil || Watch.isAnyReading }

    @inline(never)
    private func prepareAccess(to cell: Cell) {
        fireFault()
        willRead(property(of: cell))
    }

    @inline(never)
    private func prepareChange(of cell: Cell) { prepareChange(of: property(of: cell)) }

    @inline(never)
    private func refuse(_ key: _ManagedKey) -> Never {
        fatalError(
            "\(type(of: self)).\(key.name) is @NSManaged, but is not in the model. "
                + runtime.entity.unknownKeyMessage(key.name))
    }
}
