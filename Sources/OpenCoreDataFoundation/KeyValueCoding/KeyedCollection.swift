import Foundation

/// A Swift or Foundation dictionary, read without bridging all of it.
protocol KeyedCollection {
    var pairs: [(key: Any, value: Any)] { get }
    func member(forKey key: Any) -> Any?
}

extension Dictionary: KeyedCollection {
    var pairs: [(key: Any, value: Any)] { map { ($0, $1) } }
    func member(forKey key: Any) -> Any? { (key as? Key).flatMap { self[$0] } }
}

extension NSDictionary: KeyedCollection {
    var pairs: [(key: Any, value: Any)] { Array(self) }
    func member(forKey key: Any) -> Any? { object(forKey: key) }
}
