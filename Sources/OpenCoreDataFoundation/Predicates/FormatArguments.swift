import Foundation

// On Apple platforms objects and bridged values are `CVarArg`, and existing code casts them to it for predicates.
// They also become valid arguments of `String(format:)`, where `%@` then prints their description.

extension NSObject: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension Array: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension Set: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension Dictionary: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension Date: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension UUID: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension URL: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension Data: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}
extension Decimal: @retroactive CVarArg, @retroactive _CVarArgObject, _DescribedArgument {}

/// A value that a C argument list carries as its description. Not for use outside this package.
public protocol _DescribedArgument {}

extension _DescribedArgument {
    /// The object that an argument list retains and encodes in place of the value.
    public var _cVarArgObject: any CVarArg { String(describing: self)._cVarArgObject }

    /// Never read, because an argument list encodes `_cVarArgObject`.
    public var _cVarArgEncoding: [Int] { preconditionFailure("An argument list encodes _cVarArgObject instead.") }
}
