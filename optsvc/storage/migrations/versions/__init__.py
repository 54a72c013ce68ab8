"""One migration a format. A released one never changes, so none imports today's tables."""
