/// A `LIKE` pattern: `*` stands for any run of Unicode scalars and `?` for one.
///
/// A backslash makes a following `*`, `?` or backslash ordinary. Anywhere else it is ordinary itself.
package struct WildcardPattern: Sendable {
    private enum Element: Equatable {
        case anyRun, anyScalar
        case scalar(Unicode.Scalar)
    }

    private var elements: [Element] = []

    package init(_ pattern: String) {
        var rest = pattern.unicodeScalars[...]
        while let scalar = rest.popFirst() {
            switch (scalar, rest.first) {
            case ("\\", "*"), ("\\", "?"), ("\\", "\\"): elements.append(.scalar(rest.removeFirst()))
            case ("*", _): elements.append(.anyRun)
            case ("?", _): elements.append(.anyScalar)
            default: elements.append(.scalar(scalar))
            }
        }
    }

    /// The same pattern for SQL's `LIKE`, with a backslash as its escape.
    package var inSQL: String {
        var text = String.UnicodeScalarView()
        for element in elements {
            switch element {
            case .anyRun: text.append("%")
            case .anyScalar: text.append("_")
            case .scalar(let scalar): text += ["%", "_", "\\"].contains(scalar) ? ["\\", scalar] : [scalar]
            }
        }
        return String(text)
    }

    /// - Complexity: O(*nm*) at worst, because only the latest `*` is ever retried.
    func matches(_ text: String) -> Bool {
        let scalars = text.unicodeScalars
        var position = scalars.startIndex
        var next = 0
        var retry: (next: Int, position: String.Index)?
        while position < scalars.endIndex {
            let element = next < elements.count ? elements[next] : nil
            if element == .anyRun {
                next += 1
                retry = (next, position)
            } else if element == .anyScalar || element == .scalar(scalars[position]) {
                next += 1
                position = scalars.index(after: position)
            } else if let last = retry {
                (next, position) = (last.next, scalars.index(after: last.position))
                retry = (next, position)
            } else {
                return false
            }
        }
        return elements[next...].allSatisfy { $0 == .anyRun }
    }
}
