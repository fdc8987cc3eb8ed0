import OpenCoreDataSchema
import OpenCoreDataStorage
import Testing

struct KeyMapTests {
    /// Keys that are a multiple of the table's size apart all start at one entry.
    @Test(arguments: [1, -1, 1 << 16, 7919] as [Int64]) func itAgreesWithADictionary(stride: Int64) {
        var (map, expected) = (KeyMap<Int>(), [ObjectKey: Int]())
        for step in 0..<20_000 {
            let key = ObjectKey(entity: step % 3, number: Int64(step * step % 1499) * stride)
            #expect(map[key] == expected[key])
            switch step % 7 {
            case 0, 3: #expect(map.removeValue(forKey: key) == expected.removeValue(forKey: key))
            case 1: #expect(map.removeValue(forKey: key) { _ in false } == nil)
            case 2:
                #expect(map.insert(step, forKey: key) == (expected[key] == nil))
                expected[key] = expected[key] ?? step
            default: (map[key], expected[key]) = (step, step)
            }
            if step % 5000 == 0 { map.compact() }
        }
        #expect(map.count == expected.count)
        #expect(Dictionary(uniqueKeysWithValues: map.compactMap { ($0, $1) }) == expected)
    }
}
