"""Care for digits, speed and bad input. No idea of the course is here."""
