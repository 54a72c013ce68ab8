"""Measurements of the product. From the repository's root: python -m benchmarks.NAME --help"""
