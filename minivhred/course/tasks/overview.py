"""The tasks of chapter 0."""
