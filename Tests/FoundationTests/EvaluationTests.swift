import Foundation
import Testing

struct EvaluationTests {
    private let shop: Record = Record([
        "name": "Café", "nothing": nil, "isOpen": true, "big": Int64(1 << 53 + 1), "cost": Decimal(string: "0.1"),
        "opened": Date(timeIntervalSinceReferenceDate: 100), "bytes": Data([1, 2, 3]), "list": [3, 1, 2, 1],
        "empty": NSSet(),
        "info": ["floor": 2],
        "items": NSSet(array: [
            Record(["price": 2, "tags": NSSet(array: [Record(["name": "x"])])]),
            Record(["price": 2, "tags": NSSet(array: [Record(["name": "y"])])]),
            Record(["price": 5, "tags": NSSet()]), Record(["price": nil, "tags": NSSet()]),
        ]),
    ])

    @Test(arguments: [
        "nothing == nil", "nothing != 'a'", "NOT nothing IN {'a'}", "nothing IN {1, nil}", "nothing.a.b == nil",
        "NOT (nothing < 1 OR nothing >= 1 OR nothing BETWEEN {0, 2})",
        "NOT (nothing CONTAINS 'a' OR name LIKE nothing)",
        "NOT 1 IN nothing", "NONE nothing == 1", "ALL empty == 1", "isOpen == 1 AND isOpen == YES", "name != 1",
        "name ==[cd] 'CAFE'", "name != 'Cafe\u{301}'", "'Z' < 'a'", "'Z' >[c] 'a'", "name IN[c] {'CAFÉ'}",
        "'af' IN name",
        "big > 9007199254740992.0", "big != 9007199254740992", "9223372036854775807 < 9223372036854775808.0",
        "cost + 0.2 == 0.3", "cost == 0.1", "2 IN {2.0}", "3 BETWEEN {1, 3}", "list CONTAINS 2", "list == {3, 1, 2, 1}",
        "opened == CAST(100, 'NSDate')", "opened + 1 > opened", "opened < now()", "ANY items.price > 4",
        "NOT ALL items.price > 1", "ANY items.price == nil", "ANY items.tags.name == 'y'",
        "NONE items.tags.name == 'z'",
        "SUBQUERY(items, $x, $x.price == 2 AND name != nil).@count == 2", "2 IN info", "info.floor == info['floor']",
        "SUBQUERY(items, $x, SUBQUERY($x.tags, $x, $x.name == 'x').@count > 0 AND $x.price == 2).@count == 1",
        "random() BETWEEN {0, 1}", "randomn(3) IN {0, 1, 2}", "FALSEPREDICATE AND unknown == 1 OR TRUEPREDICATE",
    ])
    func holds(format: String) throws { #expect(try PredicateTree(parsing: format).evaluate(with: shop)) }

    @Test(arguments: [
        ("7 / 2", Constant.integer(3)), ("7 / 2.0", .double(3.5)), ("1 / 0", .null), ("1.5 / 0", .null),
        ("nothing + 1", .null),
        ("2 + 3 * 4 - 1", .integer(13)), ("2 ** 3", .double(8)), ("modulus:by:(-7, 2)", .integer(-1)),
        ("modulus:by:(-9223372036854775808, -1)", .integer(0)), ("sqrt(-1)", .null), ("floor(-1.5)", .double(-2)),
        ("ceiling(3)", .integer(3)), ("abs(-2)", .integer(2)), ("6 & 3 | 8", .integer(10)), ("1 << 70", .integer(0)),
        ("cost * 3", .decimal(Decimal(3) / 10)), ("opened - opened", .double(0)),
        ("opened - 40", .date(Date(timeIntervalSinceReferenceDate: 60))), ("uppercase:(name)", .string("CAFÉ")),
        ("canonical:(name)", .string("cafe")), ("length:('😀')", .integer(2)), ("bytes.length", .integer(3)),
        ("items.@count", .integer(4)), ("count:(items.price)", .integer(3)), ("items.@sum.price", .integer(9)),
        ("items.price.@sum", .integer(9)), ("items.@avg.price", .double(3)), ("items.@max.price", .integer(5)),
        ("empty.@sum.price", .integer(0)), ("empty.@min.price", .null), ("average:(empty)", .null),
        ("median:(list)", .double(1.5)), ("mode:(list)", .array([.integer(1)])), ("stddev:({1, 3})", .double(1)),
        ("sum:({9223372036854775807, 1, -1})", .integer(.max)), ("list[1]", .integer(1)), ("list[9]", .null),
        ("list[FIRST] + list[LAST] + list[SIZE]", .integer(8)), ("TERNARY(isOpen == NO, unknown, 2)", .integer(2)),
        ("list MINUS {1, 2}", .set([.integer(3)])), ("list INTERSECT {1, 9}", .set([.integer(1)])),
        ("count:(list UNION {9})", .integer(4)), ("CAST(opened, 'NSNumber')", .double(100)),
        ("CAST('12', 'NSNumber')", .integer(12)),
        ("FUNCTION('a-b', 'stringByReplacingOccurrencesOfString:withString:', '-', '+')", .string("a+b")),
        ("FUNCTION('a b', 'componentsSeparatedByString:', ' ')[LAST]", .string("b")),
        ("FUNCTION('12 cm', 'integerValue')", .integer(12)), ("FUNCTION(nil, 'f:', 1)", .null),
        ("modulus:by:(9007199254740993.5, 10)", .integer(3)), ("0.99999999999999999999 | 0", .integer(0)),
        ("(9007199254740993.5).integerValue", .integer(9_007_199_254_740_993)),
        ("(-33.333333333333333333333333333333).intValue", .integer(-33)), ("cost.doubleValue", .double(0.1)),
        ("CAST(1.5, 'NSString')", .string("1.5")), ("FUNCTION(name, 'lowercaseString')", .string("café")),
    ])
    func calculates(format: String, expected: Constant) throws {
        #expect(try ExpressionTree(parsing: format).evaluate(with: shop) == expected)
    }

    @Test(arguments: [
        ("unknown == 1", "No key unknown"), ("$x == 1", "$x has no value"), ("name < 1", "no order"),
        ("big * big > 0", "64-bit"), ("abs(-9223372036854775808) > 0", "64-bit"),
        ("-9223372036854775808 / -1 > 0", "64-bit"),
        ("sum:({9223372036854775807, 1}) > 0", "64-bit"), ("name + 1 > 0", "needs a number"),
        ("big LIKE 'a'", "needs a string"),
        ("1 BETWEEN {1}", "two values"), ("1 IN 2", "needs a collection"), ("items.@cont > 0", "\"@count\""),
        ("name MATCHES '('", "regular expression"), ("FUNCTION(name, 'f:', 1) == 1", "\"f:\""),
    ])
    func throwsWithoutStoredValues(format: String, words: String) {
        let message = failure { try PredicateTree(parsing: format).evaluate(with: shop) }
        #expect(message.contains(words) && !message.contains("Café"), "\(message)")
    }

    @Test(arguments: [false, true]) func quantifiersReachThroughEveryToMany(isOrdered: Bool) throws {
        func toMany(_ members: Record...) -> Any { isOrdered ? NSOrderedSet(array: members) : NSSet(array: members) }
        let (red, blue, other) = (Record(["name": "red"]), Record(["name": "blue"]), Record([:]))
        let shelf = Record([
            "items": toMany(
                Record(["tags": toMany(red, blue), "words": ["one"]]), Record(["tags": toMany(), "words": ["two"]]))
        ])
        let expectations: KeyValuePairs<String, Bool> = [
            "ANY items.tags.name == 'blue'": true, "NONE items.tags.name == 'blue'": false,
            "ALL items.tags.name IN {'red', 'blue'}": true, "ANY items.tags.name BEGINSWITH 'bl'": true,
            "ANY items.tags.name CONTAINS 'lu'": true, "ALL items.tags.name CONTAINS 'e'": true,
            "ANY items.tags == %1$@": true, "ANY items.tags == %2$@": false, "ANY items.tags CONTAINS %1$@": true,
            "ANY items.tags CONTAINS %2$@": false, "ALL items.tags CONTAINS %1$@": false,
            // An array is an attribute's value, and stays whole.
            "ANY items.words CONTAINS 'one'": true, "ANY items.words CONTAINS 'on'": false,
        ]
        for (format, expected) in expectations {
            let predicate = try PredicateTree(parsing: format, arguments: [blue, other])
            #expect(try predicate.evaluate(with: shelf) == expected, "\(format)")
        }
    }

    @Test func anObjectEqualsItsID() {
        for format in ["SELF == %1$@", "SELF IN %2$@", "%2$@ CONTAINS SELF", "SELF IN {%1$@}"] {
            let predicate = NSPredicate(format: format, shop.id, [shop.id])
            #expect(predicate.evaluate(with: shop) && !predicate.evaluate(with: Record([:])), "\(format)")
        }
    }

    @Test func membershipCoversLongListsAndRanges() throws {
        let isEven = try NSPredicate(format: "SELF IN %@", (0..<300_000).map { 2 * $0 }).tree.evaluator()
        #expect(try (0..<10_000).count(where: isEven) == 5_000)
        #expect((0...9).filter(NSPredicate(format: "SELF IN %@", 2..<5).evaluate) == [2, 3, 4])
    }

    @Test func variablesAreSubstitutedOrLookedUp() throws {
        let template = try PredicateTree(parsing: "SUBQUERY(list, $x, $x > $low).@count == $x AND $key.length == 4")
        let variables = ["x": Constant(2), "low": Constant(1), "key": Constant(NSExpression(forKeyPath: "name"))]
        #expect(try template.evaluate(with: shop, variables: variables))
        #expect(
            template.substituting(variables).format == "SUBQUERY(list, $x, $x > 1).@count == 2 AND name.length == 4")
        let circular = ["x": Constant(NSExpression(forVariable: "x"))]
        #expect(failure { try ExpressionTree.variable("x").evaluate(with: nil, variables: circular) }.contains("$x"))
    }
}
