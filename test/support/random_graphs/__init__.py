"""Seeded random small graphs, aimed at the fusions and at window arithmetic, and compared with ONNX Runtime."""
