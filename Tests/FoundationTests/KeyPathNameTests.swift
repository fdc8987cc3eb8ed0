import Foundation
import Testing

@testable import OpenCoreDataFoundation

private class Node: NSObject {
    var label: String = ""
    final var size: Int = 0
    var next: Node?
    var same: Node { self }
    var box: Box<Int> { Box() }
    var nameless: Node { self }

    subscript(position: Int) -> Node { self }
}

private final class Leaf: Node {}

private final class Box<Content>: NSObject {
    var node: Node { Node() }
}

@Suite struct KeyPathNameTests {
    init() {
        _ObjectiveC.describe(Node.self) { members in
            members.name("label", \.label)
            members.name("size", \.size)
            members.name("next", \.next)
            members.name("same", \.same)
            members.name("box", \.box)
        }
        _ObjectiveC.describe(Box<Int>.self) { $0.name("node", \.node) }
    }

    @Test func everyFormOfPathHasItsKeys() {
        #expect((\Node.next?.same.label)._kvcKeyPathString == "next.same.label")
        #expect((\Node.next!.same.next?.same.size)._kvcKeyPathString == "next.same.next.same.size")
        #expect((\Node.same.same.same.same.same.same.size)._kvcKeyPathString == "same.same.same.same.same.same.size")
        #expect((\Node.next).appending(path: \.?.same).appending(path: \.?.size)._kvcKeyPathString == "next.same.size")
        #expect((\Leaf.next?.label)._kvcKeyPathString == "next.label")
    }

    @Test func aPathThatWasMadeInGenericCodeHasItsKeys() {
        func path<Content>(_: Content.Type) -> AnyKeyPath { \Box<Content>.node.next?.label }
        #expect(path(Int.self)._kvcKeyPathString == "node.next.label")
    }

    @Test func oneStepWithoutAKeyLeavesThePathWithoutAName() {
        let paths: [AnyKeyPath] = [\Node.nameless.label, \Node.same[3].label, \Node.next?.label.count]
        #expect(paths.map(\._kvcKeyPathString) == [nil, nil, nil])
    }
}
