@_exported import Foundation
@_exported import Observation
// For `UndoManager` and `ValueTransformer`, which Foundation lacks on Linux.
@_exported import OpenCoreDataFoundation
