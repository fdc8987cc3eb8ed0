extension Int {
    /// Such as `1 object` or `2 objects`.
    func counting(_ noun: String) -> String { "\(self) \(noun)\(self == 1 ? "" : "s")" }
}
