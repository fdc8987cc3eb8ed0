import OpenCoreDataCommandLine

extension String {
    /// The last characters that fit in so many terminal cells once they are escaped. Its cost does not grow with the text.
    func escapedTail(cells: Int) -> String {
        let end = String(unicodeScalars.suffix(Swift.max(0, cells) * 16)).escapedForTerminal
        return String(end.reversed().prefix(cells: cells).reversed())
    }

    /// As `fitted(to:)`, but the ellipsis takes the place of the start.
    func fittedKeepingEnd(to width: Int) -> String {
        guard width > 0, escapedForTerminal.displayWidth > width else { return fitted(to: width) }
        return "…" + escapedTail(cells: width - 1)
    }
}
