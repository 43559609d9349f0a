"""The command line, the viewer, reports and the benchmark."""
