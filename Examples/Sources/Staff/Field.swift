import AppStack
import Foundation

/// One of an employee's values, as text to edit.
enum Field: String, CaseIterable {
    case name = "Name"
    case height = "Height in cm"
    case birthday = "Birthday"
    case department = "Department"

    static func texts(in employee: Employee) -> [String] { allCases.map { $0.text(in: employee) } }

    func text(in employee: Employee) -> String {
        switch self {
        case .name: employee.name
        case .height: String(employee.height)
        case .birthday: employee.birthdayText
        case .department: employee.department?.name ?? ""
        }
    }

    func set(_ text: String, in employee: Employee) throws {
        let text = text.trimmingCharacters(in: .whitespaces)
        switch self {
        case .name: employee.name = try text.asName()
        case .height: employee.height = try Self.height(from: text)
        case .birthday: employee.birthday = text.isEmpty ? nil : try Self.day(from: text)
        case .department: try employee.move(toDepartmentNamed: text)
        }
    }

    private static func height(from text: String) throws -> Int16 {
        guard let height = Int16(text), (1...300).contains(height) else {
            throw AppError("A height is a whole number from 1 to 300.")
        }
        return height
    }

    private static func day(from text: String) throws -> Date {
        // The parser alone would read 30 February as a day in March.
        guard let day = try? Employee.dayFormat.parse(text), Employee.dayFormat.format(day) == text else {
            throw AppError("A birthday is a date such as 1990-12-31.")
        }
        return day
    }
}
