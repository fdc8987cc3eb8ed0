/// SHA-256 and SHA-512 (FIPS 180-4), which Foundation lacks.
///
/// The two are written out for their own word types, with plain loops, because generic arithmetic would make every
/// debug build slow to open a model.
enum SHA2 {
    static func sha256(_ message: [UInt8]) -> [UInt8] {
        let bytes = padded(message, blockSize: 64)
        let constants = roundConstants256
        var state = initialState256
        var words = [UInt32](repeating: 0, count: 64)
        var position = 0
        while position < bytes.count {
            var (a, b, c, d, e, f, g, h) = (
                state[0], state[1], state[2], state[3], state[4], state[5], state[6], state[7]
            )
            var round = 0
            while round < 64 {
                var word: UInt32 = 0
                if round < 16 {
                    let end = position + 4
                    while position < end {
                        word = word << 8 | UInt32(bytes[position])
                        position += 1
                    }
                } else {
                    let (x, y) = (words[round - 15], words[round - 2])
                    word = words[round - 16] &+ (rotate(x, 7) ^ rotate(x, 18) ^ x &>> 3)
                    word &+= words[round - 7] &+ (rotate(y, 17) ^ rotate(y, 19) ^ y &>> 10)
                }
                words[round] = word
                let choice = (e & f) ^ (~e & g)
                let majority = (a & b) ^ (c & (a ^ b))
                let first = h &+ (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) &+ choice &+ constants[round] &+ word
                let second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) &+ majority
                (a, b, c, d, e, f, g, h) = (first &+ second, a, b, c, d &+ first, e, f, g)
                round += 1
            }
            state = zip(state, [a, b, c, d, e, f, g, h]).map(&+)
        }
        return bigEndianBytes(state)
    }

    static func sha512(_ message: [UInt8]) -> [UInt8] {
        let bytes = padded(message, blockSize: 128)
        var state = initialState
        for start in stride(from: 0, to: bytes.count, by: 128) {
            var words: [UInt64] = stride(from: start, to: start + 128, by: 8).map { offset in
                bytes[offset..<offset + 8].reduce(0) { $0 << 8 | UInt64($1) }
            }
            for round in 16..<80 {
                let (x, y) = (words[round - 15], words[round - 2])
                let early = words[round - 16] &+ (rotate(x, 1) ^ rotate(x, 8) ^ x &>> 7)
                words.append(early &+ words[round - 7] &+ (rotate(y, 19) ^ rotate(y, 61) ^ y &>> 6))
            }
            var (a, b, c, d, e, f, g, h) = (
                state[0], state[1], state[2], state[3], state[4], state[5], state[6], state[7]
            )
            for (word, constant) in zip(words, roundConstants) {
                let choice = (e & f) ^ (~e & g)
                let majority = (a & b) ^ (c & (a ^ b))
                let first = h &+ (rotate(e, 14) ^ rotate(e, 18) ^ rotate(e, 41)) &+ choice &+ constant &+ word
                let second = (rotate(a, 28) ^ rotate(a, 34) ^ rotate(a, 39)) &+ majority
                (a, b, c, d, e, f, g, h) = (first &+ second, a, b, c, d &+ first, e, f, g)
            }
            state = zip(state, [a, b, c, d, e, f, g, h]).map(&+)
        }
        return bigEndianBytes(state)
    }

    /// The message, a set bit, zeros, and its length in bits, which takes the last eighth of a block.
    private static func padded(_ message: [UInt8], blockSize: Int) -> [UInt8] {
        let blocks = (message.count + blockSize / 8) / blockSize + 1
        var bytes = [UInt8](repeating: 0, count: blocks * blockSize)
        bytes.replaceSubrange(0..<message.count, with: message)
        bytes[message.count] = 0x80
        bytes.replaceSubrange(bytes.count - 8..<bytes.count, with: bigEndianBytes([UInt64(message.count) * 8]))
        return bytes
    }

    private static func bigEndianBytes(_ words: [some FixedWidthInteger]) -> [UInt8] {
        words.map(\.bigEndian).withUnsafeBytes { Array($0) }
    }

    private static func rotate(_ word: UInt32, _ count: UInt32) -> UInt32 { word &>> count | word &<< (32 &- count) }

    private static func rotate(_ word: UInt64, _ count: UInt64) -> UInt64 { word &>> count | word &<< (64 &- count) }

    private static let initialState256: [UInt32] = initialState.map { UInt32($0 >> 32) }
    private static let roundConstants256: [UInt32] = roundConstants.map { UInt32($0 >> 32) }

    /// The fractions of the square roots of the first 8 primes. SHA-256 uses their upper halves.
    private static let initialState: [UInt64] = [
        0x6A09_E667_F3BC_C908, 0xBB67_AE85_84CA_A73B, 0x3C6E_F372_FE94_F82B, 0xA54F_F53A_5F1D_36F1,
        0x510E_527F_ADE6_82D1, 0x9B05_688C_2B3E_6C1F, 0x1F83_D9AB_FB41_BD6B, 0x5BE0_CD19_137E_2179,
    ]

    /// The fractions of the cube roots of the first 80 primes. SHA-256 uses the upper halves of the first 64.
    private static let roundConstants: [UInt64] = [
        0x428A_2F98_D728_AE22, 0x7137_4491_23EF_65CD, 0xB5C0_FBCF_EC4D_3B2F, 0xE9B5_DBA5_8189_DBBC,
        0x3956_C25B_F348_B538, 0x59F1_11F1_B605_D019, 0x923F_82A4_AF19_4F9B, 0xAB1C_5ED5_DA6D_8118,
        0xD807_AA98_A303_0242, 0x1283_5B01_4570_6FBE, 0x2431_85BE_4EE4_B28C, 0x550C_7DC3_D5FF_B4E2,
        0x72BE_5D74_F27B_896F, 0x80DE_B1FE_3B16_96B1, 0x9BDC_06A7_25C7_1235, 0xC19B_F174_CF69_2694,
        0xE49B_69C1_9EF1_4AD2, 0xEFBE_4786_384F_25E3, 0x0FC1_9DC6_8B8C_D5B5, 0x240C_A1CC_77AC_9C65,
        0x2DE9_2C6F_592B_0275, 0x4A74_84AA_6EA6_E483, 0x5CB0_A9DC_BD41_FBD4, 0x76F9_88DA_8311_53B5,
        0x983E_5152_EE66_DFAB, 0xA831_C66D_2DB4_3210, 0xB003_27C8_98FB_213F, 0xBF59_7FC7_BEEF_0EE4,
        0xC6E0_0BF3_3DA8_8FC2, 0xD5A7_9147_930A_A725, 0x06CA_6351_E003_826F, 0x1429_2967_0A0E_6E70,
        0x27B7_0A85_46D2_2FFC, 0x2E1B_2138_5C26_C926, 0x4D2C_6DFC_5AC4_2AED, 0x5338_0D13_9D95_B3DF,
        0x650A_7354_8BAF_63DE, 0x766A_0ABB_3C77_B2A8, 0x81C2_C92E_47ED_AEE6, 0x9272_2C85_1482_353B,
        0xA2BF_E8A1_4CF1_0364, 0xA81A_664B_BC42_3001, 0xC24B_8B70_D0F8_9791, 0xC76C_51A3_0654_BE30,
        0xD192_E819_D6EF_5218, 0xD699_0624_5565_A910, 0xF40E_3585_5771_202A, 0x106A_A070_32BB_D1B8,
        0x19A4_C116_B8D2_D0C8, 0x1E37_6C08_5141_AB53, 0x2748_774C_DF8E_EB99, 0x34B0_BCB5_E19B_48A8,
        0x391C_0CB3_C5C9_5A63, 0x4ED8_AA4A_E341_8ACB, 0x5B9C_CA4F_7763_E373, 0x682E_6FF3_D6B2_B8A3,
        0x748F_82EE_5DEF_B2FC, 0x78A5_636F_4317_2F60, 0x84C8_7814_A1F0_AB72, 0x8CC7_0208_1A64_39EC,
        0x90BE_FFFA_2363_1E28, 0xA450_6CEB_DE82_BDE9, 0xBEF9_A3F7_B2C6_7915, 0xC671_78F2_E372_532B,
        0xCA27_3ECE_EA26_619C, 0xD186_B8C7_21C0_C207, 0xEADA_7DD6_CDE0_EB1E, 0xF57D_4F7F_EE6E_D178,
        0x06F0_67AA_7217_6FBA, 0x0A63_7DC5_A2C8_98A6, 0x113F_9804_BEF9_0DAE, 0x1B71_0B35_131C_471B,
        0x28DB_77F5_2304_7D84, 0x32CA_AB7B_40C7_2493, 0x3C9E_BE0A_15C9_BEBC, 0x431D_67C4_9C10_0D4C,
        0x4CC5_D4BE_CB3E_42B6, 0x597F_299C_FC65_7E2A, 0x5FCB_6FAB_3AD6_FAEC, 0x6C44_198C_4A47_5817,
    ]
}
