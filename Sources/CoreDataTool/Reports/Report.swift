/// What `coredata info` found, for people and for programs.
protocol Report {
    var text: String { get }
    var json: JSON { get }
}
