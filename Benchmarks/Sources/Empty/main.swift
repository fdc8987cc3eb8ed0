import Foundation

print(ProcessInfo.processInfo.arguments.count)
