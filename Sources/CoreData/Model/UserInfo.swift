import Foundation
import OpenCoreDataFoundation

extension [String: Constant] {
    /// The entries of a public `userInfo` that a model file can hold: those whose keys are strings.
    init(userInfo: [AnyHashable: Any]?) {
        self.init()
        for (key, value) in userInfo ?? [:] {
            if let key = key as? String { self[key] = Constant(value) }
        }
    }

    var publicUserInfo: [AnyHashable: Any] { mapValues { $0.publicValue ?? NSNull() } }
}
