import Foundation
import Testing

@testable import CoreDataTerminal

@Suite struct InputDecoderTests {
    private func makeDecoder(bracketsPastes: Bool) -> InputDecoder {
        InputDecoder(bracketsPastes: bracketsPastes, signalKeys: [3: SIGINT])
    }

    private func codes(_ text: String) -> [Int32] { text.utf8.map(Int32.init) }

    @Test func aMarkedPasteMayBeSplitAnywhere() {
        let all = codes("a") + [InputDecoder.pasteStart] + codes("\rd\u{3}\r\n\u{1B}[31mq\r\u{1B}[201~\r\u{3}")
        for cut in 0...all.count {
            var decoder = makeDecoder(bracketsPastes: true)
            let inputs = decoder.inputs(from: Array(all[..<cut])) + decoder.inputs(from: Array(all[cut...]))
            #expect(inputs == [.key("a"), .paste("d q"), .key(.enter), .signal(SIGINT)], "Cut at \(cut)")
            #expect(decoder.pasteTimeout == nil)
        }
    }

    @Test func aPasteWhoseMarkerIsLostCanEnd() {
        var decoder = makeDecoder(bracketsPastes: true)
        #expect(decoder.inputs(from: [InputDecoder.pasteStart] + codes("one")).isEmpty && decoder.pasteTimeout != nil)
        #expect(decoder.endPaste() + decoder.inputs(from: codes("q")) == [.paste("one"), .key("q")])
    }

    @Test(arguments: [(true, 200), (false, 2)]) func aBurstIsAPasteUntilSilence(bracketsPastes: Bool, limit: Int) {
        var decoder = makeDecoder(bracketsPastes: bracketsPastes)
        let text = String(repeating: "d", count: limit)
        #expect(decoder.inputs(from: codes(text)) == Array(repeating: .key("d"), count: limit))
        #expect(decoder.inputs(from: codes(text + "\r")).isEmpty && decoder.inputs(from: codes("q")).isEmpty)
        #expect(decoder.endPaste() == [.paste(text + " q")])
    }

    @Test func aHeldKeyThatTypesNothingIsNoPaste() {
        var decoder = makeDecoder(bracketsPastes: false)
        #expect(decoder.inputs(from: Array(repeating: 0x7F, count: 9)) == Array(repeating: .key(.backspace), count: 9))
    }
}
