import Foundation
import OpenCoreDataFoundation

/// A fetch request of any result type.
protocol AnyFetchRequest {
    var settings: FetchSettings { get }
}

extension NSFetchRequest: AnyFetchRequest {}

/// Runs the `FETCH` of an expression.
extension NSManagedObjectContext: MethodReceiver {
    package func call(_ selector: String, with arguments: [Constant]) throws -> Constant? {
        guard selector == ExpressionTree.fetchSelector, arguments.count == 2 else { return nil }
        guard let request = arguments[0].publicValue as? any AnyFetchRequest else {
            throw ErrorCode.general.error("FETCH needs a fetch request, but was given \(arguments[0].kindName).")
        }
        return try graph.withFetch(request.settings) { fetch in
            (arguments[1].publicValue as? NSNumber)?.boolValue == true
                ? .integer(Int64(try fetch.count())) : Constant(try fetch.results() as [AnyObject])
        }
    }
}
