"""The command line. These modules only parse arguments and print."""
