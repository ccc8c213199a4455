"""Writers of invented documents in each format, for tests and benchmarks."""
