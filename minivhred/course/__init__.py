"""What only the book and the demo use: the side models, their data and their figures."""
