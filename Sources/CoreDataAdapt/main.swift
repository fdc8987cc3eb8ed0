import OpenCoreDataAdapter
import OpenCoreDataCommandLine

AdapterProgram.runAndExit()
