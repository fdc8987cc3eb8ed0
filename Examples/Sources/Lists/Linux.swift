// coredata-adapt: .
