/// Runs the body. Linux releases objects as soon as they are unused, so there is no pool to drain.
@inlinable
public func autoreleasepool<Result: ~Copyable, Failure>(invoking body: () throws(Failure) -> Result) throws(Failure)
    -> Result
{
    try body()
}
