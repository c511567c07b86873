"""The tasks of chapter 18."""
