/// A reduction of many values to one. Nils are skipped. Of no values, `count` and `sum` are 0 and the others nil.
///
/// The raw values are the names of Apple's expression functions.
@usableFromInline package enum Aggregate: String, CaseIterable, Sendable {
    case count = "count:"
    case sum = "sum:"
    case average = "average:"
    case minimum = "min:"
    case maximum = "max:"
    case median = "median:"
    case standardDeviation = "stddev:"
}
