/// An object whose properties can be read and written by name.
package protocol KeyValueCoding: AnyObject {
    func value(forKey key: String) -> Any?
    func setValue(_ value: Any?, forKey key: String)
    /// Throws when `value(forKey:)` would trap because the key is unknown.
    func checkKey(_ key: String) throws
}
