import Foundation

/// The parser that `FUZZ_TARGET` names.
private let target: FuzzTarget = {
    guard let target = ProcessInfo.processInfo.environment["FUZZ_TARGET"].flatMap(FuzzTarget.init) else {
        fatalError("Set FUZZ_TARGET to one of: \(FuzzTarget.allCases.map(\.rawValue).joined(separator: ", ")).")
    }
    return target
}()

/// Writes the target's seeds into the folder that `FUZZ_INPUTS` names, before libFuzzer reads it.
@c(LLVMFuzzerInitialize) public func initialize(_: UnsafeMutableRawPointer?, _: UnsafeMutableRawPointer?) -> CInt {
    guard let folder = ProcessInfo.processInfo.environment["FUZZ_INPUTS"] else { return 0 }
    do {
        for (number, seed) in try target.seeds().enumerated() {
            try seed.write(to: URL(fileURLWithPath: "\(folder)/seed-\(number)"))
        }
    } catch {
        fatalError("The seeds cannot be written: \(error)")
    }
    return 0
}

@c(LLVMFuzzerTestOneInput) public func test(_ bytes: UnsafePointer<UInt8>?, _ count: Int) -> CInt {
    try? target.run(Data(UnsafeBufferPointer(start: bytes, count: count)))
    return 0
}
