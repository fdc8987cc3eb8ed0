import Foundation
import OpenCoreDataTestSupport
import Testing

struct ParserTests {
    private static let spellings: [(String, String)] = [
        ("a=1", "a == 1"), ("a<>1", "a != 1"), ("a=<1", "a <= 1"), ("a=>-1.50", "a >= -1.5"),
        ("\n a = nil\t", "a == nil"), ("a != NULL", "a != nil"), ("a == YES || b == false", "a == 1 OR b == 0"),
        ("a = 1 && b = 2 or c = 3", "(a == 1 AND b == 2) OR c == 3"),
        ("a = 1 and (b = 2 and c = 3)", "a == 1 AND (b == 2 AND c == 3)"),
        ("!(a = 1) and not(b = 2 or c = 3)", "(NOT a == 1) AND (NOT (b == 2 OR c == 3))"),
        ("((a = 1))", "a == 1"), ("truepredicate or FALSEPREDICATE", "TRUEPREDICATE OR FALSEPREDICATE"),
        ("some a.b in {1,'x'}", #"ANY a.b IN {1, "x"}"#), ("none a = 1", "NOT ANY a == 1"),
        ("all a in {}", "ALL a IN {}"),
        ("a contains [DC] 'x'", #"a CONTAINS[cd] "x""#), ("a =[n] b", "a ==[n] b"),
        ("a between{1,2}", "a BETWEEN {1, 2}"),
        ("a beginswith b or a endswith b", "a BEGINSWITH b OR a ENDSWITH b"),
        ("self matches a or self.b like c", "SELF MATCHES a OR b LIKE c"),
        ("subquery(a,$x,any $x.b = $y) .@count>0", "SUBQUERY(a, $x, ANY $x.b == $y).@count > 0"),
        ("(a+1)*2 > a+1*2", "(a + 1) * 2 > a + (1 * 2)"), ("a-1-b = -c", "(a - 1) - b == 0 - c"),
        ("a/2.0 = 2**3", "a / 2.0 == 2 ** 3"), ("(a & 4) != 0", "a & 4 != 0"),
        ("a|1<<2^~b = 0", "a | ((1 << 2) ^ onesComplement:(b)) == 0"),
        ("a[first] = a[LAST].b[1]", "a[FIRST] == a[LAST].b[1]"), ("(a)[size] = a.@sum.b", "a[SIZE] == a.@sum.b"),
        ("sum(a.b) = modulus:by:(a,2)", "sum:(a.b) == modulus:by:(a, 2)"), ("random(5) < now()", "randomn:(5) < now()"),
        ("cast(1.5,'NSDate') < a", #"CAST(1.5, "NSDate") < a"#), ("ternary(a=1,2,3) = 2", "TERNARY(a == 1, 2, 3) == 2"),
        ("fetch($r,$c,1) > 0", "FETCH($r, $c, 1) > 0"),
        ("function(a,'f:',1) = FUNCTION('abs:', a)", #"FUNCTION(a, "f:" , 1) == abs:(a)"#),
        ("1 in a union b minus c", "1 IN (a UNION b) MINUS c"), ("anykey = 1", "ANYKEY == 1"),
        ("#in = a.all and size = android", "#in == a.#all AND #size == android"), ("größe = _名前2", "größe == _名前2"),
        ("a in {0x1F,0o17,0b11,.5,1e3,+2,010}", "a IN {31, 15, 3, 0.5, 1000, 2, 10}"),
        (#"a = 'it\'s "\n\101\x41\u00e9\ud83d\ude00\d'"#, #"a == "it's \"\nAAé😀\\d""#), ("a = '%@'", #"a == "%@""#),
    ]

    @Test func aLoneArrayOfOptionalsIsOneArgument() {
        let list: [Any?] = [1, 2]
        #expect(NSPredicate(format: "SELF IN %@", list).predicateFormat == "SELF IN {1, 2}")
        #expect(NSExpression(format: "%@", list).description == "{1, 2}")
    }

    /// A format that has been seen is not parsed again, but one in parentheses always is.
    @Test(arguments: [
        "a == %@", "a.b IN[cd] %@", "ANY a > %lld", "NONE a == %@", "a == 1 + %@", "a == -%@", "a == %@.b", "%@ == a",
        "a == %1$@", "a == 'x'", "a == 1 OR b == %@", "a[%@] == 1", "a.in == %@", "'%' == %@", "a == b.in[c] + %@",
        "%K == %@", "%K.c BEGINSWITH %@", "%K == %K", "%K == %1$@", "%K == 1", "%K == %s", "a == %s",
    ])
    func aRepeatedFormatTakesItsNewArguments(format: String) {
        "text".withCString { characters in
            let values: [Any?] = [1, "b", nil, [2, 3], NSExpression(forKeyPath: "c"), characters, "d", 2]
            for (key, value) in zip(["a", "a", "a", "b.c", "a", "a", "a", "d"], values) {
                let arguments = format.hasPrefix("%K") ? [key, value] : [value]
                let expected = try? PredicateTree(parsing: "(\(format))", arguments: arguments).format
                #expect((try? PredicateTree(parsing: format, arguments: arguments))?.format == expected)
            }
            #expect((try? PredicateTree(parsing: "a == %s", arguments: [characters]))?.format == #"a == "text""#)
        }
    }

    @Test func aRepeatedFormatKeepsNoArgument() throws {
        weak var kept: NSObject?
        do {
            let argument = NSObject()
            kept = argument
            _ = try PredicateTree(parsing: "onlyHere == %@", arguments: [argument])
        }
        #expect(kept == nil)
    }

    @Test(arguments: spellings) func spellsAsApple(format: String, expected: String) throws {
        let tree = try PredicateTree(parsing: format)
        #expect(tree.format == expected)
        #expect(try PredicateTree(parsing: expected).format == expected)
    }

    @Test(arguments: ["now()", "canonical:(name)", "a.b", "count:(items)"])
    func spellsDerivations(format: String) throws { #expect(try ExpressionTree(parsing: format).format == format) }

    @Test func followsTheTreeConventions() throws {
        #expect(try ExpressionTree(parsing: "SELF.a.%K.d", arguments: ["b.c"]) == .path("a.b.c.d"))
        #expect(try ExpressionTree(parsing: "%K", arguments: ["self"]) == .evaluatedObject)
        #expect(try ExpressionTree(parsing: "(a).%@", arguments: ["b"]) == .path("a.b"))
        #expect(
            try ExpressionTree(parsing: "%@.a", arguments: [NSExpression(format: "$x.b")])
                == .keyPath(.variable("x"), ["b", "a"]))
        #expect(
            try ExpressionTree(parsing: "a[0]")
                == .function("objectFrom:withIndex:", [.path("a"), .constant(.integer(0))]))
        #expect(try ExpressionTree(parsing: "now()") == .function("now", []))
        #expect(try ExpressionTree(parsing: "-9223372036854775808") == .constant(.integer(.min)))
        #expect(try ExpressionTree(parsing: "18446744073709551615") == .constant(.decimal(Decimal(UInt64.max))))
        let chain = Array(repeating: "a + 1 > b.c", count: 5_000).joined(separator: " OR ")
        #expect(
            try PredicateTree(parsing: chain)
                == .or(Array(repeating: PredicateTree(parsing: "a + 1 > b.c"), count: 5_000)))
    }

    @Test func argumentsDecideTheirOwnType() throws {
        let format = "{%d, %lld, %lu, %.2f, %la, %s, %@, %2$@}"
        let tree = try ExpressionTree(parsing: format, arguments: [true, Int64.max, 3, 0.125, 1.5, "x' OR 1", nil])
        #expect(tree.format == #"{1, 9223372036854775807, 3, 0.125, 1.5, "x' OR 1", nil, 9223372036854775807}"#)
    }

    @Test(arguments: [
        ("", 1, "expected a value"), ("name", 5, "comparison operator"), ("name == ", 9, "at its end"),
        ("é == 1 b == 2", 8, #"at "b == 2""#), ("a == 'x", 6, "closing quote"), ("(a == 1", 8, "or )"),
        ("a == 1)", 7, "the end"), ("a == %@", 6, "no argument"), ("a == %y", 6, "not a format specifier"),
        ("a ==[x] 1", 6, "options"), ("a == 12b", 6, "not a number"), ("a == 1e999", 6, "too large"),
        ("a. == 1", 4, "key after the dot"), ("in == 1", 1, "#in"), ("a == “x”", 6, "no meaning"),
        ("summ(a) == 1", 1, #"Did you mean "sum:"?"#), ("abs(1, 2) == 1", 1, "takes 1 argument,"),
        ("a IN {1,}", 9, "expected a value"), ("$a := 1", 4, "assignment"), (#"a == '\ud83d'"#, 7, "surrogate"),
        ("a == %0$@", 6, "no argument"), ("a == 1\0", 7, #""\0""#),
    ])
    func saysWhereItBroke(format: String, character: Int, words: String) {
        let message = failure { try PredicateTree(parsing: format) }
        #expect(message.contains("(character \(character))") && message.contains(words), "\(message)")
    }

    @Test func keyPathArgumentMustBeText() {
        #expect(failure { try PredicateTree(parsing: "%K == 1", arguments: [3]) }.contains("%K must be a string"))
    }

    @Test(arguments: [
        ("(", "1 = 1", ")", ""), ("NOT ", "1 = 1", "", ""), ("(1 = 1 AND ", "1 = 1", ")", ""), ("(", "1", ")", " = 1"),
        ("{", "1", "}", " = 1"), ("-", "(1)", "", " = 1"), ("abs(", "1", ")", " = 1"), ("", "1", "+1", " = 1"),
        ("", "nil", "[0].a", " = 1"), ("(", "1", "+1+1+1)", " = 1"), ("nil[", "0", "]", " = 1"),
        ("SUBQUERY({1}, $x, ", "1 = 1", ").@count = 1", ""), ("TERNARY(", "1 = 1", ", 1, 2) = 1", ""),
    ])
    func nestingIsLimitedBeforeTheStackIs(opening: String, core: String, closing: String, tail: String) async {
        let deepest = await onSmallStack {
            (Array(1...200) + [5_000]).last { depth in
                let format =
                    String(repeating: opening, count: depth) + core + String(repeating: closing, count: depth) + tail
                guard let tree = try? PredicateTree(parsing: format) else { return false }
                return (try? tree.substituting(["y": .null]).evaluate(with: nil)) != nil
                    && NSPredicate.make(tree) == NSPredicate.make(tree) && Set([tree, tree]).count == 1
            }
        }
        #expect((15..<200).contains(deepest ?? 0))
    }

    @Test func formatsParseBackToEqualPredicates() throws {
        for seed in 0..<UInt64(2_000) {
            var generator = TreeGenerator(random: SeededGenerator(seed: seed))
            let predicate = NSPredicate.make(generator.predicate(depth: 4))
            let parsed = try NSPredicate(validating: predicate.predicateFormat)
            #expect(parsed == predicate && parsed.hash == predicate.hash, "seed \(seed)")
        }
    }

    @Test func parsedTreesSurviveTheirFormat() throws {
        for seed in 0..<UInt64(1_000) {
            var generator = TreeGenerator(random: SeededGenerator(seed: seed), values: [nil, 1, -2, 0.5, "a\"\\\n"])
            let tree = generator.predicate(depth: 4)
            #expect(try PredicateTree(parsing: tree.format) == tree, "seed \(seed)")
        }
    }

    @Test func damagedFormatsParseOrThrow() {
        var random = SeededGenerator(seed: 1)
        var refused = 0
        for _ in 0..<5_000 {
            var scalars = Array(random.pick(Self.spellings).0.unicodeScalars)
            scalars[random.below(scalars.count)] = random.pick(Array(#"()[]{}.,'"\%$#@:-0é "#.unicodeScalars))
            let format = String(String.UnicodeScalarView(scalars.prefix(random.below(2 * scalars.count))))
            guard let tree = try? PredicateTree(parsing: format) else {
                refused += 1
                continue
            }
            #expect((try? PredicateTree(parsing: tree.format)) != nil, "\(format)")
        }
        #expect((1..<5_000).contains(refused))
    }
}

private struct TreeGenerator {
    var random: SeededGenerator
    var values: [Any?] = [
        nil, true, 0, -7, Int64.min, UInt64.max, 2.0, -0.1, 1e300, 1e18, Double.leastNonzeroMagnitude,
        Decimal(string: "0.00001"),
        Decimal(string: "1234567890.12345678901234567"), "", "a\0'\"\\d\n\u{1B}", "e\u{301}😀", "%@", [1, "a"] as [Any],
        Set([3, 1, 2]),
        Date(timeIntervalSinceReferenceDate: 0.123456789), Date.distantPast,
    ]

    mutating func predicate(depth: Int) -> PredicateTree {
        switch depth == 0 ? 0 : random.below(7) {
        // As on Apple's platforms, no format stands for a compound that begins with one of its own kind.
        case 1:
            let parts = (0..<2 + random.below(2)).map { _ in predicate(depth: depth - 1) }
            if case .and(let leading) = parts[0] { return .and(leading + parts.dropFirst()) }
            return .and(parts)
        case 2:
            let parts = (0..<2 + random.below(2)).map { _ in predicate(depth: depth - 1) }
            if case .or(let leading) = parts[0] { return .or(leading + parts.dropFirst()) }
            return .or(parts)
        case 3: return .not(predicate(depth: depth - 1))
        case 4: return .constant(random.chance(0.5))
        default:
            let operators = (0...100).compactMap(Comparison.Operator.init)
            return .comparison(
                Comparison(
                    expression(depth: depth), random.pick(operators), expression(depth: depth),
                    quantifier: random.pick([.direct, .any, .all]),
                    options: TextOptions(rawValue: UInt(random.below(16)))))
        }
    }

    private mutating func expression(depth: Int) -> ExpressionTree {
        let keys = (0...random.below(2)).map { _ in random.pick(["a", "size", "in", "No", "@count", "é_1"]) }
        let depth = depth - 1
        switch random.below(depth < 0 ? 4 : 11) {
        case 0, 1: return .constant(Constant(random.pick(values)))
        case 2: return .keyPath(random.pick([.evaluatedObject, .variable("x"), .constant(.integer(1))]), keys)
        case 3: return random.pick([.evaluatedObject, .variable("y"), .anyKey, .function("now", [])])
        case 4: return .aggregate((0..<random.below(3)).map { _ in expression(depth: depth) })
        case 5: return .keyPath(.subquery(expression(depth: depth), variable: "x", predicate(depth: depth)), keys)
        case 6: return .conditional(predicate(depth: depth), expression(depth: depth), expression(depth: depth))
        case 7:
            return .setOperation(
                random.pick([.union, .intersect, .minus]), expression(depth: depth), expression(depth: depth))
        case 8: return .call(expression(depth: depth), selector: "f:", [expression(depth: depth)])
        default:
            let names = [
                "add:to:", "from:subtract:", "divide:by:", "raise:toPower:", "modulus:by:", "bitwiseAnd:with:",
                "objectFrom:withIndex:",
            ]
            return .function(random.pick(names), [expression(depth: depth), expression(depth: depth)])
        }
    }
}
