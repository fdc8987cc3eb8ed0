/// What `coredata info` found, for people and for programs.
protocol Report {
    /// - Parameter room: The width of the terminal, if it goes to one.
    func text(room: Int?) -> String
    var json: JSON { get }
}
