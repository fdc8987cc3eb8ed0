/// Finds out whether a class overrides `willChangeValue(forKey:)` or `didChangeValue(forKey:)`.
///
/// Setters call those methods only for such classes, so the others pay nothing. Swift cannot be asked, so this
/// compares the classes' method tables. A subclass's metadata starts with the same layout as its superclass's, and the
/// two entries are found by comparing two probe classes that differ in nothing else.
enum OverrideDetector {
    private final class Inheriting: NSManagedObject {}

    private final class Overriding: NSManagedObject {
        override func willChangeValue(forKey key: String) { preconditionFailure("The probe's first method ran.") }

        override func didChangeValue(forKey key: String) { preconditionFailure("The probe's second method ran.") }
    }

    /// Counted in words from the start of the metadata.
    private static let entries: [Int] = {
        var (found, index): ([Int], Int) = ([], 0)
        while found.count < 2 {
            let inherited = word(index, of: NSManagedObject.self)
            if word(index, of: Inheriting.self) == inherited, word(index, of: Overriding.self) != inherited {
                found.append(index)
            }
            index += 1
        }
        return found
    }()

    static func overridesChangeMethods(_ type: NSManagedObject.Type) -> Bool {
        entries.contains { word($0, of: type) != word($0, of: NSManagedObject.self) }
    }

    private static func word(_ index: Int, of type: NSManagedObject.Type) -> UInt {
        unsafeBitCast(type, to: UnsafePointer<UInt>.self)[index]
    }
}
