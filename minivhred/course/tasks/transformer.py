"""The tasks of chapter 17."""
