import Foundation
import OpenCoreDataCommandLine
import Testing

@testable import CoreDataTerminal

@MainActor @Suite struct ScreenTests {
    private let root: Rows = Rows("ab")
    private let stack: NavigationController

    init() {
        stack = NavigationController(rootViewController: root)
        stack.showTop()
    }

    private func shown(width: Int = 30, height: Int = 6) -> [String] {
        stack.layout(width: width, height: height).lines.map(\.text)
    }

    private func press(_ keys: Key...) { for key in keys { stack.handle(key) } }

    private func type(_ text: String) { for scalar in text.unicodeScalars { press(.character(Character(scalar))) } }

    @Test func screensAreToldWhenTheyComeAndGo() {
        let next = Rows([], title: "Next")
        stack.pushViewController(next)
        #expect(shown() == [" Next", "", "", "", "", "Esc Back  q Quit"])
        press(.escape, .escape)
        #expect(root.events == ["appear", "disappear", "appear"] && next.events == ["appear", "disappear"])
        #expect(stack.topViewController === root && next.navigationController == nil)
    }

    @Test func commandsWrapAndReplaceTheBuiltInOnes() {
        root.status = "2 rows"
        root.commands = [
            KeyCommand(" ", "Tick") {}, KeyCommand(.control("r"), "Redo") {},
            KeyCommand("q", "Query") { throw TerminalError("No luck") },
        ]
        #expect(shown(width: 20) == [" Rows", "> a", "  b", "2 rows", "Space Tick  ^R Redo", "q Query"])
        press("q")
        #expect(shown()[4] == "No luck")
        press(.down)
        #expect(shown()[4] == "2 rows" && root.selection == "b")
    }

    @Test func aFrameFitsEverySize() {
        root.title = "枕草子\u{1B}"
        root.prompt("名前", text: "春はあけぼの\n") { _ in }
        root.show(message: "A long message that says 枕草子 more than once, 枕草子.\nAnd more.")
        for (width, height) in (1...24).flatMap({ width in (1...9).map { (width, $0) } }) {
            let frame = stack.layout(width: width, height: height)
            #expect(frame.lines.count == height && frame.lines.allSatisfy { $0.text.displayWidth <= width })
            #expect(frame.lines.allSatisfy { !$0.text.unicodeScalars.contains(where: \.steersTerminal) })
            if let cursor = frame.cursor { #expect(cursor.line < height && cursor.column < width) }
        }
    }

    @Test func aPromptEditsWholeCharacters() {
        var answer: String?
        root.prompt("Name", text: "枕👩‍👩‍👧") { answer = $0 }
        press(.backspace)
        type("e\u{301}q")
        press(.left, .left, .delete, .home, .right)
        type("草")
        #expect(shown(width: 40)[4] == "Name: 枕草q" && stack.layout(width: 40, height: 6).cursor?.column == 10)
        press(.end)
        type(" two words")
        press(.control("w"), .enter)
        #expect(answer == "枕草q two ")
    }

    @Test func aLongAnswerScrollsWithTheCursor() {
        var field = TextField("0123456789")
        #expect(field.layout(width: 6) == ("56789", 5))
        field.handle(.home)
        #expect(field.layout(width: 6) == ("012345", 0))
    }

    @Test func aRefusedAnswerCanBeMended() {
        var answers: [String] = []
        root.prompt("Name") {
            guard !$0.isEmpty else { throw TerminalError("A name is needed.") }
            answers.append($0)
        }
        press(.enter)
        #expect(shown(width: 40).suffix(3) == ["A name is needed.", "Name:", "Enter OK  Esc Cancel  ^U Clear"])
        press("x", .enter)
        #expect(answers == ["x"] && root.activePrompt == nil)
    }

    @Test func escapeUndoesALiveSearch() {
        var seen: [String] = []
        root.prompt("Find", text: "a", onChange: { seen.append($0) }, completion: { _ in seen.append("done") })
        press("b", .left, .control("u"), .escape)
        #expect(seen == ["ab", "", "a"] && root.activePrompt == nil)
    }

    @Test func aPasteIsOneEditAtTheCursor() {
        var seen: [String] = []
        root.prompt("Find", text: "ad", onChange: { seen.append($0) }, completion: { _ in })
        press(.left)
        stack.paste("bc")
        #expect(seen == ["abcd"])
    }

    @Test func aPathKeepsItsEnd() {
        (root.title, root.keepsEndOfTitle) = ("Books › 枕草子", true)
        #expect(
            [15, 14, 8, 7, 2].map { shown(width: $0)[0] } == [" Books › 枕草子", " …oks › 枕草子", " …枕草子", " …草子", " …"])
    }

    @Test func aScreenWithADraftAsksBeforeItIsLeft() {
        var ends = 0
        stack.quit = { _ in ends += 1 }
        let form = Rows("cd")
        form.question = "Discard?"
        stack.pushViewController(form)
        press(.escape, .down, .enter, "q")
        stack.paste("y")
        #expect(shown().suffix(2) == ["Discard?", "y Yes  n No  Esc No"] && form.selection == "c")
        press(.escape, "q", "n")
        #expect(stack.topViewController === form && ends == 0)

        // Quitting asks for a covered screen too.
        stack.pushViewController(Rows("e"))
        press("q")
        #expect(ends == 0)
        press("y")
        stack.interrupt { ends += 1 }
        #expect(ends == 1)
        stack.interrupt { ends += 1 }
        #expect(ends == 2)
        press("n", .escape, .escape, "y")
        #expect(stack.topViewController === root)
    }

    @Test func aPickerReturnsItsChoiceOrNothing() {
        var chosen: [Int] = []
        for last in [Key.escape, .enter] {
            root.pick("Number", from: [5, 6, 7].dropFirst(), label: { "No. \($0)" }, completion: { chosen.append($0) })
            #expect(shown().prefix(3) == [" Number", "> No. 6", "  No. 7"])
            press(.down, last)
            #expect(stack.topViewController === root)
        }
        #expect(chosen == [7])
    }
}
