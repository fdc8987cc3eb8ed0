import Foundation

/// The names that UIKit and AppKit give to the two indexes of a row's path.
extension IndexPath {
    /// Creates the path of a table's row: the section, then the row.
    public init(row: Int, section: Int) { self.init(indexes: [section, row]) }

    /// Creates the path of a collection's item: the section, then the item.
    public init(item: Int, section: Int) { self.init(indexes: [section, item]) }

    /// The first index. Traps if the path is empty.
    public var section: Int {
        get { self[0] }
        set { self[0] = newValue }
    }

    /// The second index. Traps if the path has fewer than two.
    public var row: Int {
        get { self[1] }
        set { self[1] = newValue }
    }

    /// Another name for `row`.
    public var item: Int {
        get { row }
        set { row = newValue }
    }
}
