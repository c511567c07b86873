"""The tasks of chapter 19."""
