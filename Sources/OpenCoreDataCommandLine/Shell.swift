/// Writes a shell's completion script from the same `Syntax` values as the help.
package enum Shell: String, CaseIterable {
    case bash, zsh

    package func completions(of program: String, commands: [Syntax]) -> String {
        switch self {
        case .bash: Self.bash(program, commands)
        case .zsh: Self.zsh(program, commands)
        }
    }

    /// Where the script offers nothing, bash completes the names of files.
    private static func bash(_ program: String, _ commands: [Syntax]) -> String {
        let cases = commands.flatMap { command in
            let values = command.options.compactMap { option in
                option.placeholder.map { "\(command.name):\(option.name):*) words='\(choices(in: $0))' ;;" }
            }
            let names = (command.options.map(\.name) + ["--help"]).joined(separator: " ")
            let operand = command.operands.first.map(choices) ?? ""
            return values + ["\(command.name):*:-*) words='\(names)' ;;"]
                + (operand.isEmpty ? [] : ["\(command.name):*) words='\(operand)' ;;"])
        }
        return """
            _\(program)() {
                local current=${COMP_WORDS[COMP_CWORD]} words=
                if [ "$COMP_CWORD" -eq 1 ]; then
                    words='\((commands.map(\.name) + ["--help", "--version"]).joined(separator: " "))'
                else
                    case ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$current in
                    \(cases.joined(separator: "\n        "))
                    esac
                fi
                mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
            }
            complete -o default -F _\(program) \(program)

            """
    }

    /// It works as a file in `$fpath`, and when it is sourced.
    private static func zsh(_ program: String, _ commands: [Syntax]) -> String {
        func action(_ placeholder: String) -> String {
            choices(in: placeholder).isEmpty ? "_files" : "(\(choices(in: placeholder)))"
        }
        func escaped(_ text: String) -> String { text.replacing(/[\[\]:\\]/) { "\\\($0.0)" } }
        func quoted(_ text: String) -> String { "'\(text.replacing("'", with: #"'\''"#))'" }
        let cases = commands.map { command in
            let options = command.options.map { option in
                let value = option.placeholder.map { ":\(escaped($0)):\(action($0))" } ?? ""
                return
                    "\(option.isRepeatable ? "*" : "")\(option.name)\(value.isEmpty ? "" : "=")[\(escaped(option.help))]\(value)"
            }
            let specs = options + ["--help[Show this help.]"] + command.operands.map { ":\($0):\(action($0))" }
            return "\(command.name)) _arguments \(specs.map(quoted).joined(separator: " \\\n        ")) ;;"
        }
        return """
            #compdef \(program)
            _\(program)() {
                if (( CURRENT == 2 )); then
                    local -a names=(
                        \(commands.map { quoted("\($0.name):\($0.summary)") }.joined(separator: "\n            "))
                    )
                    _describe command names
                    return
                fi
                shift words
                (( CURRENT-- ))
                case $words[1] in
                \(cases.joined(separator: "\n    "))
                esac
            }
            if [[ $funcstack[1] == _\(program) ]]; then _\(program) "$@"; else compdef _\(program) \(program); fi

            """
    }

    /// The words of a placeholder such as `table|json`, with spaces between them. Empty for any other.
    private static func choices(in placeholder: String) -> String {
        placeholder.contains("|") ? placeholder.replacing("|", with: " ") : ""
    }
}
