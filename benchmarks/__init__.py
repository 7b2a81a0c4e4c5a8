"""Speed and error beside each peer. Run with ``python -m benchmarks``."""
