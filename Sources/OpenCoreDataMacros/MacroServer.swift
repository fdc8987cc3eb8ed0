@_spi(PluginMessage) import SwiftCompilerPluginMessageHandling
import SwiftSyntaxMacros

/// The program that the compiler asks to expand SwiftData's macros.
///
/// The toolchain's SwiftSyntax lacks `SwiftCompilerPlugin`, which would do this.
@main
struct MacroServer: PluginProvider {
    private static var macros: [any Macro.Type] {
        [
            ModelMacro.self, PersistedMacro.self, JoiningMacro.self, MarkerMacro.self, ModelActorMacro.self,
            PredicateMacro.self,
        ]
    }

    static func main() throws {
        try CompilerPluginMessageListener(connection: StandardIOMessageConnection(), provider: MacroServer()).main()
    }

    func resolveMacro(moduleName: String, typeName: String) throws -> any Macro.Type {
        guard let macro = Self.macros.first(where: { "\($0)" == typeName }) else {
            throw MacroExpansionErrorMessage("\(moduleName) has no macro \(typeName).")
        }
        return macro
    }
}
