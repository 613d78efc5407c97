"""What the stack costs, each figure beside its baseline: python -m benchmarks.budget"""
