"""From speech to vectors."""
