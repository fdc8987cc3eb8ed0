import OpenCoreDataSchema

/// A reader that forwards each call to another reader, which it borrows for that call.
package protocol ForwardingReader: StoreReader {
    func withReader<Result>(_ body: (any StoreReader) throws -> Result) throws -> Result
}

extension ForwardingReader {
    package func rows(matching query: Query) throws -> [Row] { try withReader { try $0.rows(matching: query) } }

    package func keys(matching query: Query) throws -> [ObjectKey] { try withReader { try $0.keys(matching: query) } }

    package func count(matching query: Query) throws -> Int { try withReader { try $0.count(matching: query) } }

    package func values(matching query: Query, projection: Projection) throws -> [[Value]] {
        try withReader { try $0.values(matching: query, projection: projection) }
    }

    package func rows(for keys: [ObjectKey]) throws -> [Row] { try withReader { try $0.rows(for: keys) } }

    package func members(of relationship: Property, owners: [ObjectKey]) throws -> [[Row]] {
        try withReader { try $0.members(of: relationship, owners: owners) }
    }

    package func memberKeys(of relationship: Property, owners: [ObjectKey]) throws -> [[ObjectKey]] {
        try withReader { try $0.memberKeys(of: relationship, owners: owners) }
    }
}
