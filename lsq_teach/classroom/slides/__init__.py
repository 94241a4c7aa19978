"""A notebook as slides: `deck` says what goes on each, and `server` shows them."""
