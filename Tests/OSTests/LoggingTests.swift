import Testing

@testable import OpenCoreDataOS

@Suite struct LoggingTests {
    @Test func textIsPrivateAndNumbersArePublicByDefault() {
        let (name, count) = ("Ann", 255)
        let message: OSLogMessage = """
            \(name) \(name, privacy: .public) \(count) \(count, privacy: .private) \(count, format: .hex) \
            \(true) \(0.5, format: .fixed(precision: 2)) \([name])
            """
        #expect(message.text == "<private> Ann 255 <private> ff true 0.50 <private>")
    }

    @Test func aMaskTellsEqualValuesApartFromOthers() {
        let texts = ["Ann", "Ann", "Bob"].map { ("\($0, privacy: .private(mask: .hash))" as OSLogMessage).text }
        #expect(texts[0] == texts[1] && texts[0] != texts[2] && !texts[0].contains("Ann"))
    }

    @Test func aFormatFollowsTheSameRules() {
        let text = LogFormat.fill(
            "%@ %{public}@ %{public}s %ld %{private}d %.1f%% %d %@", with: ["a", "b", nil, -3, 4, 0.25 + 0.5, "secret"])
        #expect(text == "<private> b (null) -3 <private> 0.8% <private> <missing>")
    }

    @Test func aValueCannotForgeALine() {
        let log = OSLog(subsystem: "app", category: "store")
        #expect(log.line(.error, "a\nb\u{1B}") == "[app:store] error: a\\nb\\u{1B}\n")
        #expect(OSLog.disabled.line(.error, "a") == nil)
    }

    @Test func everyEntryPointWritesToStandardError() async {
        let result = await #expect(processExitsWith: .success, observing: [\.standardErrorContent]) {
            Logger(subsystem: "app", category: "store").warning("one \(1)")
            os_log("two")
            os_log("three %d", log: .default, type: .info, 3)
            os_log(.fault, "four %{public}@", "x")
            os_log(.debug, "five \("x")")
        }
        #expect(
            String(decoding: result?.standardErrorContent ?? [], as: UTF8.self).split(separator: "\n") == [
                "[app:store] error: one 1", "notice: two", "info: three 3", "fault: four x", "debug: five <private>",
            ])
    }
}
