import OpenCoreDataCommandLine

extension Option {
    static let requiredModel = Option(
        name: "--model", placeholder: "M", help: "An .xcdatamodeld, .xcdatamodel, .momd or .mom.", isRequired: true)

    static let model = Option(
        name: "--model", placeholder: "M",
        help: "An .xcdatamodeld, .xcdatamodel, .momd or .mom. The default is the store's own model.")

    static let keyFile = Option(
        name: "--key-file", placeholder: "FILE", help: "Holds an encrypted store's key. The default is $COREDATA_KEY.")

    static let newKeyFile = Option(
        name: "--new-key-file", placeholder: "FILE",
        help: "Holds the key to encrypt with. The default is $COREDATA_NEW_KEY.")

    static let decrypt = Option(name: "--decrypt", help: "Write the store without encryption.")
}
