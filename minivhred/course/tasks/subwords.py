"""The tasks of chapter 16."""
