"""A fluid's equation, compiled, and integrated for many modes at once."""
