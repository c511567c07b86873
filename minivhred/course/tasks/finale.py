"""The tasks of chapter 20."""
